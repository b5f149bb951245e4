/* The driver links only in a context, and the CUDA runtime loads code before it has one. */
#pragma once

#include <stdbool.h>

#include "cuda/driver.h"

/* Zero it. */
struct link_context {
    CUcontext pushed;
    CUdevice device;
    bool retained;
};

/* Makes sure that a context is current, without starting one that the program could see later. */
int link_context_enter(struct link_context *context, struct fault *fault);
/* Also after link_context_enter() has failed. */
void link_context_leave(struct link_context *context);
