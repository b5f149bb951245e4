/* Telling a device image by its first bytes. */
#pragma once

#include "image/image.h"

/* Fills in `image` if `bytes` is one cubin, AMD code object or PTX text. */
bool image_identify(struct span bytes, struct image *image);
