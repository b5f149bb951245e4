/* A profile on disk that several processes add to, with its mapping object beside it. */
#pragma once

#include "base/draft.h"
#include "profile/profile.h"
#include "profile/run.h"

/* What one process knows of one file. Zero it, then set the first fields. */
struct store {
    uint32_t format; /* The raw version to write. */
    bool accumulate; /* Add to earlier runs, not only to this one. */
    bool unfinished; /* Mark the file: see struct raw_stamp. */
    bool difference; /* store_add() is given one (profile_subtract()), not a total. */
    struct run run;

    /* Optional: called with the written draft just before it is published. It may forbid that. */
    int (*announce)(const struct draft *draft, void *context);
    void *context;

    uint64_t joined_ns; /* The creation time of the file that holds our earlier writes. */
    uint64_t alone_ns;  /* The time of our last write, if the file then held our counts alone. */
    bool marked;        /* Our last write was unfinished. */
};

/*
 * Adds to the file at `path`, or replaces it if it is from an earlier run. `total` is all that this
 * process has counted, and `written` what it has already stored (the same first records); `total`
 * is changed meanwhile, and restored. Whatever happens, the file is the old one or the new one.
 *
 * -EEXIST: the file is in use by this run but holds counts of another kind, or is damaged.
 * -ENOLCK: it cannot be locked, so adding to it is not safe.
 */
int store_add(struct store *store, const char *path, struct profile *total,
              const struct profile *written, struct fault *fault);

/* Replaces a file that no other process writes, without locking it. */
int store_replace(const struct store *store, const char *path, const struct profile *total);
