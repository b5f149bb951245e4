/*
 * Code that nvcc -G adds to the source's: tests of `this` for null, loops that copy or construct an
 * array, calls of destructors, and jumps. It has the position of the statement above it in the
 * source, which need not have run.
 */
#pragma once

#include "ptx/lines/debug_build.h"

/* Zero it. For any other PTX than nvcc -G's, all code is the source's. */
struct added_code {
    const struct debug_build *build;
    const struct flow *flow;
    ARRAY(uint32_t) dominators; /* For each block, the nearest. */
    /* For each inlined range, and first for the function itself. */
    ARRAY(struct latest_position {
        struct debug_loc loc;
        uint32_t block;       /* Where its code began. */
        bool is_on_next_line; /* After the position before it. */
        bool is_array_loop;
    })
    latest;
};

/* 0 or -ENOMEM. */
int added_code_begin_function(struct added_code *added, const struct debug_build *build,
                              const struct flow *flow);
void added_code_free(struct added_code *added);

/*
 * Give it, in order, each stretch of a block from its start or a .loc up to the next. It gives the
 * statement at which the source's code ends there.
 */
uint32_t added_code_start(struct added_code *added, uint32_t block, uint32_t first,
                          struct debug_loc loc);

/* After a block's last stretch: whether a conditional jump at its end is none of the source's. */
bool added_code_has_branch(const struct added_code *added, uint32_t block, struct debug_loc loc);
