/* devlib/offload.c, which this program holds as text. */
#pragma once

#include "cc/clang/build.h"

/*
 * Makes the compiler job `job` count exactly: adds the profile `flags`, atomic updates, and the
 * library, compiled for the job's target. Blocks are sampled only if the job asks for that.
 */
int devlib_add(struct build *build, struct command *job, const struct command *flags);
