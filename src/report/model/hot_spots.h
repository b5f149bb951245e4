/*
 * The busiest kernels, functions and lines of a finished model. Where instructions were counted
 * they decide: unrolling and inlining change how often a line is passed, but not the work it does.
 */
#pragma once

#include "report/model/model.h"

/* A zeroed one is empty. */
struct hot_spots {
    ARRAY(struct hot_kernel {
        const struct model_kernel *kernel;
        char *name;
    })
    kernels;
    ARRAY(struct hot_function {
        const struct model_file *file; /* NULL if it has no mapping. */
        struct model_function function;
        char *name;
    })
    functions;
    ARRAY(struct hot_line {
        const struct model_file *file;
        const struct model_line *line;
        char *source;
    })
    lines;
    size_t function_count, functions_run;
    bool has_instructions, has_warps;
    bool has_uncounted; /* Some kernel ran uncounted. */
};

/* Each list gets at most `top` rows with instructions, and then at most `top` without. */
void hot_spots_find(struct hot_spots *hot, const struct model *model, size_t top);
void hot_spots_free(struct hot_spots *hot);
