/* How the core reaches one loaded image. */
#pragma once

#include "image/survey.h"

/*
 * Each returns 0 or a negative errno. -ESHUTDOWN means that the runtime has gone, as it may at
 * exit, and -ENODEV that this device cannot run the image at all, so that there is nothing to miss.
 */
struct device {
    /* -ENOENT if there is no such symbol. NULL if the survey's sections are all that is needed. */
    int (*find)(const struct device *device, const char *symbol, struct extent *extent,
                struct fault *fault);
    /* From the device. A range never spans two globals or sections. */
    int (*copy)(const struct device *device, void *to, struct extent from, struct fault *fault);
    /* Optional: zeroes device memory, to reset MC/DC bitmaps. */
    int (*clear)(const struct device *device, struct extent extent, struct fault *fault);
    uint64_t load_bias; /* Added to the survey's section addresses. */
    void *context;
};
