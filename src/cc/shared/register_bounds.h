/* A relocatable cubin tells the linker how many registers each kernel's callees may have. */
#pragma once

#include "base/buffer.h"
#include "ptx/fit.h"

/*
 * The linker refuses a callee with more registers than its kernel's bound. Our limit on a kernel
 * must not become such a bound, and a callee may have grown as far as its occupancy allows. This
 * sets the bounds of the fitted `cubin` by those of the plain build's cubins.
 */
int register_bounds_restore(struct buffer *cubin, const struct fit *fit, const struct span *plain,
                            size_t plain_count, struct fault *fault);
