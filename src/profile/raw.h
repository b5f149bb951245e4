/* LLVM's .profraw files, versions 10 and 11. */
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"

/*
 * What gpuprof notes in the files it writes, to tell one run from the next. It is stored as a
 * function name that no record uses, which LLVM's tools ignore. All zero in anyone else's file.
 */
struct raw_stamp {
    uint64_t created_ns; /* When the file was last started afresh. */
    uint64_t written_ns;
    uint64_t job; /* As in struct run. */
    uint32_t
        unfinished; /* How many writers have a program or kernel that did not run to its end. */
};

/* Appends the file to `out`, in raw version `format`. `stamp` may be NULL. */
int raw_write(const struct profile *profile, uint32_t format, const struct raw_stamp *stamp,
              struct buffer *out);

/*
 * Reads the first profile of `rest` into the empty `profile` and steps past it: a file may hold
 * several. Value-profile data is checked but not kept.
 */
int raw_read(struct span *rest, struct profile *profile, struct raw_stamp *stamp,
             struct fault *fault);

/* Reads just the stamp of a file. It is all zero if there is none, and on failure. */
int raw_read_stamp(const char *path, struct raw_stamp *stamp);

/* The version word, or 0 if this is no raw profile. */
uint64_t raw_version(struct span file);

/* The build ID of the host program or library that wrote a profile. Empty if it has none. */
struct span raw_build_id(struct span file);
