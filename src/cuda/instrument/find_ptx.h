/* Finding the PTX behind an image that is being loaded. */
#pragma once

#include "cuda/instrument/origins.h"
#include "cuda/load_input.h"

/*
 * Fills the empty `found` with the inputs from which the image can be made again, at least one of
 * them PTX that a device of `architecture` can run. -ENOENT, with advice in `fault`, if there is
 * none. `options` are those of the load, which count only where the driver has PTX to compile.
 */
int find_ptx(const struct load_input *loaded, const struct jit_options *options,
             unsigned architecture, struct origin *found, struct fault *fault);
