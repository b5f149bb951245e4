/*
 * The targets of indirect calls. Each site is an ordinary record, with a counter for each function
 * that it may call and a last one for all others, so the counts add up as any do. The record's name
 * says which site and which functions; docs/formats.md has its form.
 */
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"

#define CALL_TARGETS_PREFIX "gpuprof.targets:"
/* Stands for a function that has no counter of its own. */
#define CALL_TARGET_OTHER 1

/* Functions are known by the references of their names. */
struct call_target {
    uint64_t caller, caller_hash;
    uint32_t site;
    uint64_t target, count;
};

struct call_targets {
    struct call_target *items;
    size_t count, capacity;
};

/* Appends a site's record, with its name. */
int call_targets_add_site(struct profile *profile, const struct profile_record *caller,
                          uint32_t site, const uint64_t *targets, size_t count);

/*
 * Adds the profile's counts to the list, which then has each target of a site once, and none with a
 * count of 0. It is in order of caller and site, and then has the most called first.
 */
int call_targets_read(struct call_targets *list, const struct profile *profile);

/* The part of the list that is of this function. */
struct call_targets call_targets_of(const struct call_targets *list,
                                    const struct profile_record *caller);
