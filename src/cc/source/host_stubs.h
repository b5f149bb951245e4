/*
 * For the host, nvcc gives each kernel a body that launches it, and each device function one that
 * is never called. gcov would count those on the lines of the device code.
 */
#pragma once

#include "base/buffer.h"

/* Appends `text`, which a NUL follows, with those functions exempt. False if there are none. */
bool host_stubs_exempt(struct span text, struct buffer *out);
