/* This process's totals for one triple and kind of profile, and the file that they go to. */
#pragma once

#include "base/file.h"
#include "profile/store.h"

struct totals {
    struct totals *next;
    const char *triple;
    struct buffer compiled_name; /* Of the first image. */
    struct profile counts;
    struct profile written; /* Only the numbers of `counts`, as they were last stored. */
    struct profile kept;    /* Likewise, as they were at the last dump. */
    bool changed;           /* Since the last write. */
    bool marked;            /* The last write was marked unfinished. */

    struct buffer path; /* Empty until the first write. */
    struct stat stored; /* The file, just after our last write. */
    struct store store;
    enum {
        FILE_SHARED,
        FILE_BY_KIND, /* The plain name holds counts of another kind. */
        FILE_OWN,     /* No file can be shared. */
    } sharing;
};

/* Adds `counts`, which may be a difference, to the totals of its triple and kind in the list. */
int totals_add(struct totals **list, const char *triple, const char *compiled_name,
               const struct profile *counts);

/* libomptarget writes the same name, with one device's counts, and may do so after us. */
bool totals_were_overwritten(const struct totals *totals);

/* Stores the totals. Failure is explained in `fault`, and a later call tries again. */
int totals_write(struct totals *totals, bool unfinished, struct fault *fault);

/* Finds the totals of this triple and version, and chooses their path. -ENOENT if none are kept. */
int totals_locate(struct totals *list, const char *triple, uint64_t version, struct totals **found);

/*
 * Appends to the empty `name` the path of the list's first profile without its triple, or that
 * which a profile would have if the list is empty. -ENOENT if it is not kept.
 */
int totals_name(const struct totals *list, struct buffer *name, bool *accumulate);

/* Notes the present counts, and goes back to those last noted, or to none. False without memory. */
bool totals_keep(struct totals *totals);
void totals_rewind(struct totals *totals);

/* Writes "<triple>.<name>" where profiles go, and appends its path to the empty `path`. */
int totals_save_beside(const char *triple, const char *name, struct span contents,
                       struct buffer *path);
