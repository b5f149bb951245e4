/*
 * The back end for OpenMP's CPU device. libomptarget writes its image to a temporary file and
 * dlopens that, once for each device. The image has LLVM's sections but no runtime to save them.
 */
#pragma once

#include <stdint.h>

/* What a program hands to libomptarget. */
struct omp_binary {
    int32_t image_count;
    const struct omp_image {
        const uint8_t *start, *end;
        const void *entries_start, *entries_end;
    } *images;
};

/* Call after libomptarget has the binary, so that our exit handler runs before it shuts down. */
void omphost_register(const struct omp_binary *binary);

/* Call before libomptarget gives a binary up, which may unload every image. */
void omphost_collect(void);
