/* What nvcc -G adds to the source, and how it spells the source's conditions. */
#pragma once

#include "image/inlined_ranges.h"
#include "ptx/lines/debug_loc.h"
#include "ptx/parse/flow.h"

/* A zeroed one is of any other PTX, and changes nothing. */
struct debug_build {
    bool is_one;
    struct inlined_ranges inlined;
    ARRAY(struct line_range { uint32_t file, first, last; }) lambdas; /* Inner ones first. */
    ARRAY(struct line_range) enclosed; /* Those within the current function. */
};

/* These give 0 or -ENOMEM. */
int debug_build_open(struct debug_build *build, const struct ptx_module *module);
int debug_build_begin_function(struct debug_build *build, const struct ptx_module *module,
                               const struct function *function);
void debug_build_close(struct debug_build *build);

/*
 * Completes what the .loc at this position says with its inlined range. Copying a lambda's captures
 * has the lines that use them: that is moved to the lambda's first.
 */
void debug_build_correct(const struct debug_build *build, uint32_t statement,
                         struct debug_loc *loc);

/*
 * Whether ways through one statement meet at this block. What follows keeps the line of the last of
 * them, as after `a &&` and `b` on two lines, or a function's last `return`.
 */
bool debug_build_is_join(const struct debug_build *build, const struct flow *flow, uint32_t block);

/* If the block ends by testing `this` for null, the statement where that starts; else its end. */
uint32_t debug_build_end_of_source(const struct debug_build *build, const struct flow *flow,
                                   uint32_t block);

/* For a block that ends with a conditional jump: whether it jumps if the condition is false. */
bool debug_build_is_inverted(const struct debug_build *build, const struct flow *flow,
                             uint32_t block);
