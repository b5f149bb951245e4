/* --instrument: making an image with counters to load in place of one that has none. */
#pragma once

#include "cuda/instrument/jit_options.h"
#include "cuda/load_input.h"

/*
 * Fills the empty `image` with code that the driver has accepted, and adds its units to `survey`.
 * `options` are those of the program's load, and become those with which to load the new image.
 * -ECANCELED if the filters leave it out, or it has no code.
 */
int cuda_instrument(const struct load_input *loaded, struct jit_options *options,
                    struct buffer *image, struct survey *survey, struct fault *fault);
