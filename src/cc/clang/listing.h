/* What "clang -###" prints: a banner, the driver's diagnostics, and one quoted line for each job.
 */
#pragma once

#include "base/process.h"

/* A zeroed listing is empty. */
struct listing {
    unsigned clang_major, clang_minor; /* 0 if it is from another compiler. */
    bool is_flang;                     /* Then the version is that of its LLVM. */
    struct buffer compiler_folder;
    struct buffer diagnostics;
    struct buffer hip_stub; /* What -fhip-dump-offload-linker-script adds. */
    ARRAY(struct command) jobs;
};

/* If `verbose`, the banner and the jobs count as diagnostics, as with clang -v. */
int listing_parse(struct listing *listing, const char *text, bool verbose);
void listing_free(struct listing *listing);
