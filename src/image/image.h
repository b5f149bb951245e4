/* Finding device images in whatever holds them. Bytes in, description out. */
#pragma once

#include "base/fault.h"
#include "base/span.h"

#define TRIPLE_NVPTX "nvptx64-nvidia-cuda"
#define TRIPLE_AMDGPU "amdgcn-amd-amdhsa"

enum image_format {
    IMAGE_ELF,
    IMAGE_PTX,
    IMAGE_OTHER, /* Such as bitcode, which no device loads. */
};

struct image {
    enum image_format format;
    const char *triple;
    char architecture[64]; /* "sm_90", "gfx900"; empty if unknown. */
    struct span bytes;     /* Decompressed. Valid during the visit only. */
    /* If set, the image or its container is damaged in this way, and `bytes` is empty. */
    const char *problem;
};

/* A visit that returns other than 0 ends the walk with that value. */
typedef int (*image_visit)(const struct image *image, void *context);

/*
 * Visits each device image in `file`: an executable, shared library, object or archive, a container
 * of images, or one image. -ENOEXEC if it is none of these.
 */
int image_walk(struct span file, image_visit visit, void *context, struct fault *fault);

/* Fills in `image` if `bytes` is one cubin, AMD code object or PTX text. */
bool image_identify(struct span bytes, struct image *image);
