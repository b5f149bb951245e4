/* Having the driver compile an image, and measuring the result, before the program is given it. */
#pragma once

#include "cuda/instrument/origin.h"
#include "cuda/instrument/trial.h"
#include "ptx/fit.h"

/* These give -ENOEXEC if the driver refuses the code. */

/* Links the inputs into the empty `cubin`. This needs a current context. */
int jit_link(const struct origin *inputs, struct buffer *cubin, struct fault *fault);

/* Tells `fit` the registers of each kernel, and leaves the image loaded in `trial`. */
int jit_measure_registers(struct trial *trial, const void *image, const struct jit_options *options,
                          struct fit *fit, struct fault *fault);

/* The same for PTX. If `fit` needs the frames, it gets those too, and nothing stays loaded. */
int jit_measure_ptx(struct trial *trial, const struct input *input,
                    const struct jit_options *options, struct fit *fit, struct fault *fault);
