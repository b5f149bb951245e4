/* Finding PTX for the inputs of a link that nvJitLink optimised as a whole. */
#pragma once

#include "cuda/instrument/origin.h"

/*
 * Adds to `found` the one PTX into which nvJitLink optimises the inputs of `link`. False, adding
 * nothing, where that cannot be had, or where the inputs are better counted one by one.
 */
bool lto_add_whole(const struct origin *link, struct origin *found);
