/* --sass: counting the machine code of any image, through CUPTI. */
#pragma once

#include "cuda/load_input.h"

/* Call it once the driver has started, and before a context or an image appears. */
bool sass_start(const void *caller);

/* Whether it was asked for, and has started. */
bool sass_is_on(void);

/* Prepares for an image that is about to be loaded. -ECANCELED if the filters leave it out. */
int sass_add_image(const struct load_input *input, struct fault *fault);
