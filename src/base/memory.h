/* Reading memory that a program handed over as a bare pointer. */
#pragma once

#include "base/span.h"

/* True if all of the range is mapped and readable. Never faults. */
bool memory_readable(const void *start, uint64_t size);

/* The text at `start`, up to its NUL. False if it runs into unreadable memory or past `limit`. */
bool memory_string(const void *start, size_t limit, struct span *text);
