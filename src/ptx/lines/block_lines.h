/*
 * Turning the counts of blocks into those of source lines. Within one copy of a source function, a
 * line counts as its most-run block does; the copies, wherever they were inlined, then add up.
 */
#pragma once

#include "ptx/lines/lines.h"

/* After lines_open(), and before block_lines_add(): finds out how the module was compiled. */
int block_lines_prepare(struct lines *lines);

/* `threads` has a term for each arc, and `warps`, unless it is NULL, one for each block. */
int block_lines_add(struct lines *lines, const struct flow *flow, const struct term *threads,
                    const struct term *warps, struct term launches);

/* The part of block_lines_add() that is about the PTX function as a whole. */
int block_lines_add_totals(struct lines *lines, const struct flow *flow, const struct term *threads,
                           const struct term *warps, struct term launches);
