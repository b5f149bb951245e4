/* The last collection of a process. */
#pragma once

#include "core/backend.h"

/*
 * Arranges for `backend` to be collected at exit. Exit handlers run last first, and a runtime shuts
 * down in one of its own, so call this once the runtime has started: each call adds a handler.
 */
void exit_watch(struct backend *backend);
