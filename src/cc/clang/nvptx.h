/* Instrumenting for NVIDIA: clang's IR, packed into a unit, optimised, and tuned as PTX. */
#pragma once

#include "cc/clang/build.h"

/* Runs `job` as if it had the profile `flags`, and with it the ptxas job that reads its output. */
int nvptx_instrument(struct build *build, struct command *job, const struct command *flags);
