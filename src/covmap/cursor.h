/* Reading the variable-length numbers that mappings are made of. */
#pragma once

#include "base/span.h"

/* Failure is sticky, and gives zeros. */
struct cursor {
    struct span rest;
    bool failed;
};

static inline uint32_t cursor_take(struct cursor *cursor)
{
    uint64_t value;

    cursor->failed |= !span_take_uleb(&cursor->rest, &value) || value > UINT32_MAX;
    return cursor->failed ? 0 : value;
}

/* The length of a list, in which each item takes a byte at least. */
static inline uint32_t cursor_take_count(struct cursor *cursor)
{
    uint32_t count = cursor_take(cursor);

    cursor->failed |= count > cursor->rest.size;
    return cursor->failed ? 0 : count;
}
