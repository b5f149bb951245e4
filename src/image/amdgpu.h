/* What only AMD code objects show. */
#pragma once

#include "image/image.h"

#define LLVM_SAMPLING_SYMBOL "__llvm_profile_sampling_gpu"

/* Sets the architecture, such as "gfx90a:xnack-", if the code object's metadata has it. */
void amdgpu_identify(struct image *image);

/*
 * Why the counts of an instrumented code object would mislead, and what to do about it, as a phrase
 * that follows its name. NULL if it shows no such reason.
 */
const char *amdgpu_find_flaw(struct span code_object);
