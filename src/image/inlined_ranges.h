/*
 * The stretches of code that are inlined calls, from .debug_info in DWARF 2 to 4. nvcc -G inlines
 * __forceinline__ functions, but says so only there, and not in the line table.
 */
#pragma once

#include "base/array.h"
#include "base/span.h"

struct code_place {
    uint32_t section; /* 0 if the code is not in the image. */
    uint64_t address;
};

struct inlined_range {
    uint32_t section, call_line;
    uint32_t order, outer; /* Its place in the DWARF; the number of the range that holds it. */
    uint64_t start, end;
    bool recurses; /* The line of its call is one of its own too, as in a recursive template. */
};

/* A range's number is one more than its position. A zeroed one is empty. */
struct inlined_ranges {
    ARRAY(struct inlined_range) list;
};

struct debug_sections {
    struct span info, abbreviations;
    /* What a field of `info` that holds an address, or an offset into another section, stands for.
     */
    struct code_place (*locate)(struct span field, const void *context);
    const void *context;
};

/* Leaves it empty, and gives -EINVAL, if the sections cannot be read or the ranges do not nest. */
int inlined_ranges_read(struct inlined_ranges *ranges, const struct debug_sections *sections);
void inlined_ranges_free(struct inlined_ranges *ranges);

/* The number of the innermost range that has this code of one line, or 0. */
uint32_t inlined_ranges_find(const struct inlined_ranges *ranges, struct code_place start,
                             uint64_t end, uint32_t line);
