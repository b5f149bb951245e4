/* --instrument: loading an image with counters in place of one that has none. */
#pragma once

#include "cuda/instrument/trial.h"
#include "cuda/load_input.h"

/*
 * Leaves the new code loaded in `trial`, and adds its units to `survey`. `options` are those of the
 * program's load that shape the code, and `reports` those that the driver is to write to.
 * -ECANCELED if the filters leave it out, or it has no code.
 */
int cuda_instrument(const struct load_input *loaded, const struct jit_options *options,
                    struct jit_options *reports, struct trial *trial, struct survey *survey,
                    struct fault *fault);
