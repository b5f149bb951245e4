/* The instrumented functions of an image that is not loaded. */
#pragma once

#include "image/image.h"
#include "profile/profile.h"

/*
 * Describes the instrumented functions of an image without loading it: calls `visit` with a profile
 * of zero counts, names and mappings for each part of the image.
 */
int image_describe(const struct image *image,
                   int (*visit)(const struct profile *profile, void *context), void *context,
                   struct fault *fault);
