/* Working in one of the program's contexts, leaving its contexts and streams as they were. */
#pragma once

#include "cuda/registry.h"

/* One context, made current on this thread. Zero it, then set `context`. */
struct visit {
    struct context *context;
    const struct module *module; /* Where visit_device() finds symbols. */

    CUcontext handle;
    CUstream stream;
    CUstreamCaptureMode capture_mode;
    bool retained, pushed, relaxed;
};

/* -ENODEV if it is a primary context that is not running: we must not start one. */
int visit_begin(struct visit *visit, struct fault *fault);
/* Also after visit_begin() has failed. */
void visit_end(struct visit *visit);

struct device visit_device(struct visit *visit);
int visit_write(const struct visit *visit, struct extent to, const void *from, struct fault *fault);

static inline bool visit_covers(const struct context *context, const struct module *module)
{
    return !module->context || module->context == context;
}
