/* --instrument: making an image with counters to load in place of one that has none. */
#pragma once

#include "cuda/load_input.h"

/*
 * Fills the empty `image` with PTX or a cubin that the driver has accepted, and adds its units to
 * `survey`. -ECANCELED if the filters leave it out, or it has no code.
 */
int cuda_instrument(const struct load_input *loaded, struct buffer *image, struct survey *survey,
                    struct fault *fault);
