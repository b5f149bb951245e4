/* One device image, as found in a file or in memory. */
#pragma once

#include "base/fault.h"
#include "base/span.h"
#include "profile/triple.h"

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
