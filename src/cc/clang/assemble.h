/* Tuning PTX and assembling it, within the resources of the build without counters (ptx/fit.h). */
#pragma once

#include "cc/clang/build.h"

/*
 * Compiles the source with counters, and appends the PTX to `untuned`. `unwanted` lists counters of
 * the last result (see ptx_tune()), whose functions must now have none. Returns an exit status or
 * a negative errno.
 */
typedef int (*assemble_compiler)(struct span unwanted, struct buffer *untuned, void *context);

/*
 * Writes tuned PTX where the compiler job `plain` would have written its own, then runs and empties
 * the ptxas job that reads it. Returns an exit status.
 */
int assemble_tuned(struct build *build, const struct command *plain, assemble_compiler compile,
                   void *context);
