/* What the functions of an AMD code object need of the GPU. */
#pragma once

#include "base/fault.h"
#include "base/span.h"

/* 0 where it is not known. */
struct amdgpu_function {
    struct span name;
    unsigned frame; /* Bytes for one thread. Only code built with -fstack-size-section tells. */
    /* Of a kernel: the waves that fit on one SIMD unit, and those that would but for registers. */
    unsigned waves, most_waves;
    bool has_open_stack; /* The compiler could not work out how much stack the kernel needs. */
};

/* A function may be visited twice, each time with a part of what is known of it. */
int amdgpu_each_function(struct span code_object, const char *processor,
                         int (*visit)(const struct amdgpu_function *function, void *context),
                         void *context, struct fault *fault);
