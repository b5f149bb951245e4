/* Giving the lines of an instrumented module their profile records, counters and mappings. */
#pragma once

#include "profile/profile.h"
#include "ptx/lines/lines.h"

struct record_options {
    bool count_warps;

    /* Both functions may be NULL. */
    /* May change the path by which a source file is known. An empty one stands for the PTX itself.
     */
    int (*locate)(struct buffer *path, void *context);
    /*
     * llvm-cov keeps one mapping for each name. False if a function with another hash has this one,
     * in which case the name gets a suffix.
     */
    bool (*claim_name)(struct span name, uint64_t hash, void *context);
    void *context;

    bool marks_uncounted; /* Adds the records of LOAD_TIME_UNCOUNTED_PREFIX. */
};

/* Fills the empty `profile`, and ends the plan with the steps that set its counters. Reorders
 * `lines`. */
int records_from_lines(struct lines *lines, const struct record_options *options,
                       struct profile *profile);
