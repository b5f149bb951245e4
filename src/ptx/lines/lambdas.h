/*
 * With nvcc -G, the code that copies a lambda's captures has the lines that use them, though it
 * runs where the lambda is defined.
 */
#pragma once

#include "image/inlined_ranges.h"
#include "ptx/parse/module.h"

/* A zeroed one has none. */
struct lambdas {
    ARRAY(struct line_range {
        uint32_t file, first, last;
        bool is_of_captures; /* Then `last` is not the closing brace, but after the last capture. */
    })
    all;                               /* Inner ones first. */
    ARRAY(struct line_range) enclosed; /* Those that the current function may define. */
};

/* These give 0 or a negative errno. */
int lambdas_find(struct lambdas *lambdas, const struct ptx_module *module,
                 const struct debug_sections *sections);
int lambdas_begin_function(struct lambdas *lambdas, const struct ptx_module *module,
                           const struct function *function);
void lambdas_free(struct lambdas *lambdas);

/* The first line of the lambda that has this line, else that itself. `inlined` may be NULL. */
uint32_t lambdas_defining_line(const struct lambdas *lambdas, uint32_t file, uint32_t line,
                               const struct inlined_function *inlined);
