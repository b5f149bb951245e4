/* A stretch of a cubin's code that has one source line. */
#pragma once

#include "base/span.h"

struct line_row {
    uint32_t section;
    uint64_t start, end; /* The row of an inlined call may have no code of its own. */
    uint32_t path, line, column;
    uint32_t call;  /* One more than the position of the row that this was inlined at, or 0. */
    uint32_t range; /* With -G, its number among the inlined ranges, or 0. */
    uint32_t name_offset; /* Among its unit's strings. */
    struct span inlined;  /* The function's name in the cubin, if `call` and if it is known. */
};
