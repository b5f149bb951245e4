/* The source files of a report: where they are on this machine, and which are shown. */
#pragma once

#include "base/set.h"

/* Zero it, then set the first fields. */
struct sources {
    ARRAY(const char *) remaps;             /* "FROM=TO" */
    ARRAY(const char *) includes, excludes; /* Globs. */
    bool system_headers;

    struct set paths; /* Absolute, and without "." or "..". */
    ARRAY(bool) hidden;
};

/* The position in `paths` of a file, given as the compiler knew it. */
uint32_t sources_add(struct sources *sources, const char *path);

void sources_free(struct sources *sources);
