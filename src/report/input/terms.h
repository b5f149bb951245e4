/* Working out the count of each region of a function from its counters. */
#pragma once

#include "report/input/functions.h"

/* A zeroed one may be opened, for one function after another. */
struct terms {
    const struct function *function;
    ARRAY(struct operands {
        uint64_t host[2], device[2];
        bool known;
    })
    expressions;
};

void terms_open(struct terms *terms, const struct function *function);
void terms_close(struct terms *terms);

/*
 * The count of a region's first or second term. A side is unmeasured, and counts 0, if the
 * function has it down as that, or if its count is a difference that fell below zero. Warps and
 * instructions cannot be derived from one another, so an expression has none.
 */
struct counter terms_count(struct terms *terms, const struct region *region, int which);

/* Whether the term means anything. For a branch: whether no constant rules that way out. */
bool region_has_count(const struct region *region, int which);

static inline bool region_is_branch(const struct region *region)
{
    return region->kind == REGION_BRANCH || region->kind == REGION_CONDITION;
}

static inline struct count counter_count(struct counter counter)
{
    return (struct count){counter.host + counter.device, counter.host, counter.device};
}
