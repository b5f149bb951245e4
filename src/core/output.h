/* This process's totals for one triple and kind of profile, and the file that they go to. */
#pragma once

#include "base/file.h"
#include "profile/store.h"

struct output {
    struct output *next;
    const char *triple;
    struct buffer compiled_name; /* Of the first image. */
    struct profile total;
    struct profile written; /* Only the counts of `total`, as they were last stored. */
    struct profile kept;    /* Likewise, as they were at the last dump. */
    bool changed, marked;

    struct buffer path; /* Empty until the first write. */
    struct stat stored; /* The file, just after our last write. */
    struct store store;
    enum {
        OUTPUT_SHARED,
        OUTPUT_BY_KIND, /* The plain name holds counts of another kind. */
        OUTPUT_OWN,     /* No file can be shared. */
    } sharing;
};

/* Adds `counts`, which may be a difference, to the right output of the list. */
int output_add(struct output **list, const char *triple, const char *compiled_name,
               const struct profile *counts);

/* libomptarget writes the same name, with one device's counts, and may do so after us. */
bool output_was_overwritten(const struct output *output);

/* Stores the totals. Failure is explained in `fault`, and a later call tries again. */
int output_write(struct output *output, bool unfinished, struct fault *fault);

/* Finds the output that has counts of this version, and settles its path. -ENOENT if none is kept.
 */
int output_locate(struct output *list, const char *triple, uint64_t version, struct output **found);

/* Notes the present counts, and goes back to those last noted, or to none. False without memory. */
bool output_keep(struct output *output);
void output_rewind(struct output *output);
