/* The source files of a report: where they are on this machine, and which are shown. */
#pragma once

#include "base/buffer.h"
#include "base/set.h"

/* Zero it, then set the first fields. */
struct sources {
    ARRAY(const char *) remaps;             /* "FROM=TO" */
    ARRAY(const char *) includes, excludes; /* Globs. */
    bool system_headers;

    struct set paths; /* Absolute, and without "." or "..". */
    ARRAY(bool) hidden;
    ARRAY(uint64_t) run_ns;         /* When the oldest counts of each were written; 0 if unknown. */
    struct set real_paths;          /* With links resolved. */
    ARRAY(uint32_t) real_positions; /* For each of those, its position in `paths`. */
};

/* The position in `paths` of a file, given as the compiler knew it. Links to one file get one. */
uint32_t sources_add(struct sources *sources, const char *path);
/* The same for a path of this machine. */
uint32_t sources_add_local(struct sources *sources, const char *path);

void sources_note_run(struct sources *sources, uint32_t position, uint64_t written_ns);

/* Replaces `local` with the absolute path here of a file, given as the compiler or run knew it. */
void sources_locate(const struct sources *sources, const char *path, struct buffer *local);

/* Whether a glob of --exclude matches. */
bool sources_excludes(const struct sources *sources, const char *path);

void sources_free(struct sources *sources);

/* Replaces `result` with an absolute path, by its text alone: the file may be elsewhere. */
void path_normalise(struct span path, struct buffer *result);

/* What follows an absolute `folder` in `path`, or all of it if it lies elsewhere or that is NULL.
 */
const char *path_within(const char *folder, const char *path);

/* Relative to the current folder, if it lies there. */
const char *path_for_display(const char *path);
