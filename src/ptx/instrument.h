/* Adding line counters to PTX that has none. Text in, text out: the same input gives the same text.
 */
#pragma once

#include "base/buffer.h"
#include "base/fault.h"
#include "ptx/options.h"

struct instrument_request {
    struct ptx_options options;
    bool count_warps;

    /* Each of these may be NULL. */
    bool (*wants_kernel)(struct span name, void *context);
    /* May change the path by which a source file is known. An empty one stands for the PTX itself.
     */
    int (*locate)(struct buffer *path, void *context);
    /*
     * llvm-cov keeps one mapping for each name. False if a function with another hash has this one,
     * in which case the name gets a suffix.
     */
    bool (*claim_name)(struct span name, uint64_t hash, void *context);
    void *context;
};

/* The unit and the plan (devlib/layout.h) stay on the host: the driver need not compile them. */
struct instrumented {
    char id[17];
    struct buffer text, unit, plan;
    struct set kernels; /* All of the module's. */
    bool cooperative;   /* See ptx_is_cooperative(). */
};

/* Fills the zeroed `result`. -ENOENT if there is nothing to count; else as ptx_parse(). */
int ptx_instrument(struct span text, const struct instrument_request *request,
                   struct instrumented *result, struct fault *fault);
void instrumented_free(struct instrumented *result);
