/* Instrumenting for AMD GPUs. Their code objects have sections, so LLVM's own layout is kept. */
#pragma once

#include "cc/clang/build.h"

/* Runs `job` as if it had the profile `flags`. */
int amd_instrument(struct build *build, struct command *job, const struct command *flags);
