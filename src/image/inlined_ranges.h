/*
 * The stretches of code that are inlined calls, from .debug_info. nvcc -G inlines
 * __forceinline__ functions, but says so only there, and not in the line table.
 */
#pragma once

#include "base/array.h"
#include "image/dwarf.h"

struct inlined_function {
    uint64_t offset;     /* Of its entry in the DWARF. */
    uint32_t file, line; /* Zero if they are not known. */
    bool is_destructor;
};

struct inlined_range {
    uint32_t section, call_line;
    uint32_t order, outer; /* Its place in the DWARF; the number of the range that holds it. */
    uint64_t start, end;
    struct inlined_function function;
    bool recurses; /* The line of its call is one of its own too, as in a recursive template. */
};

/* A range's number is one more than its position. A zeroed one is empty. */
struct inlined_ranges {
    ARRAY(struct inlined_range) list;
};

/* Leaves it empty, and gives -EINVAL, if the sections cannot be read or the ranges do not nest. */
int inlined_ranges_read(struct inlined_ranges *ranges, const struct debug_sections *sections);
void inlined_ranges_free(struct inlined_ranges *ranges);

/* The range that starts at this place for a call on this line, or NULL. */
const struct inlined_range *inlined_ranges_find_call(const struct inlined_ranges *ranges,
                                                     struct code_place start, uint32_t line);

/* The number of the innermost range that has this code of one line, or 0. */
uint32_t inlined_ranges_find(const struct inlined_ranges *ranges, struct code_place start,
                             uint64_t end, uint32_t line);
