/* Writing all of this process's totals to their files. */
#pragma once

#include "core/state.h"

/* Stores what has changed, marked unfinished if `midway`. Takes the lock. False after a message. */
bool save_totals(struct state *state, bool midway);

/* Does so now rather than at exit. For teardowns that are rare, or often a program's last act. */
void save_now(void);
