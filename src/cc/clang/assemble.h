/* Tuning PTX and assembling it, so that every launch that fitted without counters still fits. */
#pragma once

#include "cc/clang/build.h"

/*
 * Writes the tuned form of the file `untuned` where the compiler job `plain` would have written its
 * own PTX, then runs and empties the ptxas job that reads it. Returns an exit status.
 */
int assemble_tuned(struct build *build, const struct command *plain, const char *untuned);
