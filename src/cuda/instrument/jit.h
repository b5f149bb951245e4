/* Having the driver compile an image, and measuring the result, before the program is given it. */
#pragma once

#include "cuda/instrument/origins.h"
#include "ptx/fit.h"

/* These give -ENOEXEC if the driver refuses the code. */

/* Links the inputs into the empty `cubin`. This needs a current context. */
int jit_link(const struct origin *inputs, struct buffer *cubin, struct fault *fault);

/*
 * Tells `fit` the registers of each kernel, on the first device. It needs no context, and makes the
 * driver compile PTX now: a lazy load would leave any error for the program's first launch.
 */
int jit_measure_registers(const void *image, const struct jit_options *options, struct fit *fit,
                          struct fault *fault);

/* The same for PTX, with the frames if `fit` needs them. */
int jit_measure_ptx(const struct input *input, const struct jit_options *options, struct fit *fit,
                    struct fault *fault);

/* Appends what to load for this PTX: the text, or with ptxas options, a fat binary that has both.
 */
int jit_make_image(const struct input *input, struct buffer *image);
