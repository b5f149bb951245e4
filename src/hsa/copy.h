/* Copies to and from a device. */
#pragma once

#include "image/survey.h"

/*
 * ROCr copies with a kernel, and waits for it without limit. If `bounded`, because a kernel that
 * will not end may hold all of the device, this gives up after a while with -ETIMEDOUT.
 */
int hsa_copy_from_device(void *to, struct extent from, bool bounded, struct fault *fault);

int hsa_copy_zeros(struct extent to, struct fault *fault);
