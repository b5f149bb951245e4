/* File name patterns, as LLVM_PROFILE_FILE has them. */
#pragma once

#include "base/buffer.h"
#include "base/fault.h"

#define PATTERN_DEFAULT "default.profraw"

struct pattern_values {
    const char *triple;       /* NULL for the name that the profiles of all triples share. */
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

/* Whether no profile is wanted. `folder` is as in struct pattern_values. */
bool pattern_discards(const char *pattern, const char *folder);

/* `path` without its ".profraw", if it has that. */
struct span pattern_stem(const char *path);

/*
 * Whether `file` is "<triple>.<name>", or that with one of the tags that set apart the counts of
 * another kind or of one process. Neither has a folder.
 */
bool pattern_names_profile(const char *name, const char *file);

/* Appends `path` with ".<tag>" before its ".profraw", or at its end if it has none. */
void pattern_tag(const char *path, const char *tag, struct buffer *tagged);
