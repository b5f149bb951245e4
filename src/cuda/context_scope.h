/* Working in one of the program's contexts, leaving its contexts and streams as they were. */
#pragma once

#include "cuda/registry.h"

/* One context, made current on this thread. Zero it, then set `context`. */
struct context_scope {
    struct context *context;
    const struct module *module; /* Where context_scope_device() finds symbols. */

    CUcontext handle;
    CUstream stream;
    CUstreamCaptureMode capture_mode;
    bool retained, pushed, relaxed;
};

/* -ENODEV if it is a primary context that is not running: we must not start one. */
int context_scope_enter(struct context_scope *scope, struct fault *fault);
/* Also after context_scope_enter() has failed. */
void context_scope_leave(struct context_scope *scope);

struct device context_scope_device(struct context_scope *scope);
int context_scope_write(const struct context_scope *scope, struct extent to, const void *from,
                        struct fault *fault);

/* Pins the record that `handle` belongs to, which for a green context is a primary one. Or NULL. */
struct context *context_scope_pin_owner(CUcontext handle);
