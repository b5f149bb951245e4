/* Finding device images in whatever holds them. */
#pragma once

#include "image/image.h"

/* A visit that returns other than 0 ends the walk with that value. */
typedef int (*image_visit)(const struct image *image, void *context);

/*
 * Visits each device image in `file`: an executable, shared library, object or archive, a container
 * of images, or one image. -ENOEXEC if it is none of these.
 */
int image_walk(struct span file, image_visit visit, void *context, struct fault *fault);
