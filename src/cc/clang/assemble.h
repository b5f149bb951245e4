/* Assembling PTX within the resources of the plain build (ptx/fit.h). */
#pragma once

#include "cc/clang/build.h"

/* How the build differs from the plain one. */
enum assemble_purpose {
    ASSEMBLE_WITH_COUNTERS, /* They are tuned. */
    ASSEMBLE_WITH_PROFILE,
};

/*
 * Compiles the source, and appends the PTX to `untuned`. `unwanted` lists counters of the last
 * result (see ptx_tune()), whose functions must now have none. Returns an exit status or a negative
 * errno.
 */
typedef int (*assemble_compiler)(struct span unwanted, struct buffer *untuned, void *context);

/*
 * Writes fitted PTX where the compiler job `plain` would have written its own, then runs and
 * empties the ptxas job that reads it. Returns an exit status.
 */
int assemble_fitted(struct build *build, const struct command *plain, enum assemble_purpose purpose,
                    assemble_compiler compile, void *context);
