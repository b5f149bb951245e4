/* The engine under both ptx_tune() and ptx_instrument(): it gives a module one unit of counters. */
#pragma once

#include "ptx/count/emit.h"
#include "ptx/options.h"

struct rewrite {
    struct ptx_module module;
    const struct ptx_options *options;
    struct fault *fault;
    bool whole_grid;
    struct plan plan;
    struct emitter emitter;
    /* Of the current function. */
    struct flow flow;
    struct probes probes;
};

/* Parses `text`. The caller then names the unit in emitter.id. */
int rewrite_open(struct rewrite *rewrite, struct span text, const struct ptx_options *options,
                 struct fault *fault);
void rewrite_close(struct rewrite *rewrite);

/*
 * For each function: begin; mark the wanted arcs and add any special probes; count. The terms of
 * the wanted arcs can then go into the plan.
 */
int rewrite_begin_function(struct rewrite *rewrite, const struct function *function);
int rewrite_count_function(struct rewrite *rewrite);

/* Appends the plan to `plan`, and the declarations of the unit's storage to `declarations`. */
int rewrite_finish_plan(struct rewrite *rewrite, uint64_t plain_size, struct buffer *plan,
                        struct buffer *declarations);

/* Appends the declaration of the plan or the unit, in numbers of `width` bytes, which must fill it.
 */
void rewrite_declare_array(const struct rewrite *rewrite, const char *prefix, struct span bytes,
                           size_t width, struct buffer *declarations);

/* Appends the new module to `out`. */
int rewrite_write(struct rewrite *rewrite, struct span declarations, struct buffer *out);

/* Appends to `out` the module with the register limits of `options`, and no counters. */
int rewrite_limits_alone(struct span text, const struct ptx_options *options, struct buffer *out,
                         struct fault *fault);
