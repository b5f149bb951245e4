/* Adding line counters to PTX that has none. Text in, text out: the same input gives the same text.
 */
#pragma once

#include "base/buffer.h"
#include "base/fault.h"
#include "ptx/lines/records.h"
#include "ptx/options.h"

struct instrument_request {
    struct ptx_options options;
    struct record_options records;
    /* May be NULL. It is given records.context. */
    bool (*wants_kernel)(struct span name, void *context);
};

/* The unit and the plan (devlib/layout.h) stay on the host: the driver need not compile them. */
struct instrumented {
    char id[17];
    struct buffer text, unit, plan;
};

/* Fills the zeroed `result`. -ENOENT if there is nothing to count; else as ptx_parse(). */
int ptx_instrument(struct span text, const struct instrument_request *request,
                   struct instrumented *result, struct fault *fault);
void instrumented_free(struct instrumented *result);
