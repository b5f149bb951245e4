/* What the libFuzzer targets share. fuzz.sh builds and runs them. */
#pragma once

#include <stdlib.h>

#include "image/describe.h"
#include "image/survey.h"
#include "image/walk.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* For what must hold whatever the input. */
#define fuzz_assert(holds) ((holds) ? (void)0 : abort())

static inline int fuzz_sum(const struct profile *profile, void *total)
{
    return profile_add(total, profile);
}

/* All that the library and `gpuprof inspect` do with an image. */
static inline int fuzz_image(const struct image *image, void *unused)
{
    struct survey survey = {0};
    struct profile total = {0};

    (void)unused;
    if (!image->problem && !survey_add(&survey, image, &(struct fault){0}))
        image_describe(image, fuzz_sum, &total, &(struct fault){0});
    survey_free(&survey);
    profile_free(&total);
    return 0;
}
