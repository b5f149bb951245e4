/*
 * CUDA loads an image when one of its kernels is first used, so --instrument never sees the others.
 * Their PTX gives the mappings that it would have made.
 */
#pragma once

#include "profile/inventory.h"
#include "report/caveats.h"

/* Adds to `mapping` the lines of each image of this binary that no run loaded, and one wanted. */
void never_loaded_map(const char *path, const struct inventory *inventory, struct profile *mapping,
                      struct caveats *caveats);
