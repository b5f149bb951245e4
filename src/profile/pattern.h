/* File name patterns, as LLVM_PROFILE_FILE has them. */
#pragma once

#include "base/buffer.h"
#include "base/fault.h"

struct pattern_values {
    const char *triple;
    const char *start_folder; /* What relative names start from. */
    const char *folder;       /* If set, taken literally in place of the pattern's folder. */
    const char *host;
    long pid;
    uint64_t signature; /* Of the program, for %m. */
    /* Looks up %t's TMPDIR and %q's variable. NULL if unset. */
    const char *(*variable)(struct span name);
};

/*
 * Writes "<folder>/<triple>.<name>" into the empty `path`, and sets `accumulate` if the pattern has
 * %m. -EINVAL if the pattern cannot be expanded.
 */
int pattern_expand(const char *pattern, const struct pattern_values *values, struct buffer *path,
                   bool *accumulate, struct fault *fault);

/* Appends `path` with ".<tag>" before its ".profraw", or at its end if it has none. */
void pattern_tag(const char *path, const char *tag, struct buffer *tagged);
