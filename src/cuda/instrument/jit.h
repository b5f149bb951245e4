/* Having the driver compile an image that we made, before the program is given it. */
#pragma once

#include "base/fault.h"
#include "cuda/instrument/origins.h"
#include "ptx/options.h"

/* Links the inputs into the empty `cubin`. This needs a current context. */
int jit_link(const struct origin *inputs, struct buffer *cubin, struct fault *fault);

/*
 * Gives the registers of each of the `kernels`, on the first device. It needs no context, and makes
 * the driver compile PTX now: a lazy load would leave any error for the program's first launch.
 */
int jit_count_registers(const void *image, const struct set *kernels,
                        struct register_counts *counts, struct fault *fault);
