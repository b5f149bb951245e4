/* Reading PTX from nvcc -G: where its code is from, and how it spells the source's conditions. */
#pragma once

#include "ptx/lines/debug_loc.h"
#include "ptx/lines/lambdas.h"
#include "ptx/parse/flow.h"

/* A zeroed one is of any other PTX, and changes nothing. */
struct debug_build {
    bool is_one;
    struct inlined_ranges inlined;
    struct lambdas lambdas;
};

/* 0 or -ENOMEM. */
int debug_build_open(struct debug_build *build, const struct ptx_module *module);
void debug_build_close(struct debug_build *build);

/* Gives the .loc at this position its inlined range, and captures the first line of their lambda.
 */
void debug_build_correct(const struct debug_build *build, uint32_t statement,
                         struct debug_loc *loc);

/* For a block that ends with a conditional jump: whether it jumps if the condition is false. */
bool debug_build_is_inverted(const struct debug_build *build, const struct flow *flow,
                             uint32_t block);
