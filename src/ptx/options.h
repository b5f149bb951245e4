/* What both ways of rewriting PTX need to be told. */
#pragma once

#include "base/set.h"

/* Kernels, each with a number of registers. A zeroed one is empty. */
struct register_counts {
    struct set kernels;
    ARRAY(unsigned) counts;
};

/* 0 or -ENOMEM. */
int register_counts_set(struct register_counts *counts, struct span kernel, unsigned registers);
/* 0 if absent. */
unsigned register_counts_get(const struct register_counts *counts, struct span kernel);
void register_counts_free(struct register_counts *counts);

/*
 * The most registers with which every block still fits that fits with `registers`, and if
 * `same_occupancy`, as many blocks at once.
 */
unsigned registers_ceiling(unsigned registers, bool same_occupancy);

struct ptx_options {
    bool relocatable;                     /* The module will be linked with others. */
    const struct register_counts *limits; /* Kernels to hold to a number of registers, or NULL. */
};
