/*
 * Whose each loop of a function is, once others have been inlined into it. A loop belongs to the
 * copy that has its last test, and to that copy's callers.
 */
#pragma once

#include "ptx/lines/debug_loc.h"
#include "ptx/parse/flow.h"

/* Zero it, then call own_loops_open(). */
struct own_loops {
    const struct flow *flow;
    const struct debug_locs *locs;
    ARRAY(struct loop_test {
        uint32_t copy, rank;
        bool known;
    })
    tests; /* For each loop. */
};

int own_loops_open(struct own_loops *loops, const struct flow *flow, const struct debug_locs *locs);
void own_loops_close(struct own_loops *loops);

/* Give it each block, with the line of its last instruction, before asking for a depth. */
void own_loops_note_block(struct own_loops *loops, uint32_t block, struct debug_loc last);

/* How many of the loops around a block are the copy's own. One that has no test is everyone's. */
uint32_t own_loops_depth(const struct own_loops *loops, uint32_t copy, uint32_t block);
