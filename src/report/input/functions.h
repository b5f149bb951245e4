/*
 * The functions of the profiles and binaries, with their regions and counts.
 *
 * LLVM's tools know a function by its name alone. But each test program has its own main(), and a
 * __host__ __device__ function has a body for each side. So counts meet their mapping here, one
 * group at a time.
 */
#pragma once

#include "covmap/regions.h"
#include "report/input/profiles.h"
#include "report/model/model.h"

struct counter {
    uint64_t host, device;
    uint64_t instructions;
    struct lanes lanes;
    /* Sides. In a function's list of counters, these are set only by merge_regions(). */
    uint8_t sides, unmeasured;
};

struct function {
    const char *name; /* Without a file name before it. */
    uint64_t hash;
    uint64_t flags;        /* Of its profile's version word. */
    struct region_map map; /* Empty if there is no mapping. Files are those of the sources. */
    ARRAY(struct counter) counters;
    ARRAY(uint8_t) bitmap;
    ARRAY(uint8_t) unmeasured; /* Empty, or for each region the sides whose count is not true. */
    bool is_redundant;         /* variants_resolve() is to drop it. */
    bool merged;               /* It is the result of merge_regions(). */
    const void *first_group;   /* The profiles in which it was first seen. */
    bool optimised;            /* Counted after an optimiser may have changed the code. */
    bool ran_uncounted;        /* Perhaps, so that its counts are only the least it can have run. */
    unsigned profiled, built;  /* The sides on which it was seen in a profile, and in a binary. */
    unsigned refused;          /* Those on which it has counts that could not be trusted. */
    unsigned variant; /* After variants_resolve(): tells apart those of one name and file. */
};

/* Zero it, then set the first fields. */
struct functions {
    struct sources *sources;
    struct caveats *caveats;
    bool per_program; /* Where a function has such counts, they stand for those of threads. */

    ARRAY(struct function) list;
    struct set keys, names;
    unsigned profiled; /* The sides of which there is a coverage profile. */
};

/*
 * Adds the functions of `mapping`, which came from the file `origin`, with the counts of `group`.
 * If `group` is NULL they are those of a binary. Functions that the two disagree on are named and
 * left out.
 */
void functions_add(struct functions *functions, enum side side, const struct profile *mapping,
                   const char *origin, const struct profile_group *group);

/* Adds functions that have counts but no mapping, as those of a PGO profile. */
void functions_add_unmapped(struct functions *functions, const struct profile_group *group,
                            const struct name_index *names);

void functions_free(struct functions *functions);

/* The file that holds the function, or NULL without a mapping. */
const char *function_path(const struct functions *functions, const struct function *function);

/* Nothing of it is shown, not even its share in the counts of macros from other files. */
static inline bool function_is_hidden(const struct functions *functions,
                                      const struct function *function)
{
    return function->map.files.count &&
           functions->sources->hidden.items[function->map.files.items[0]];
}

static inline unsigned function_sides(const struct function *function)
{
    return function->profiled | function->built;
}

/* Whether the compiler left it out as unused, keeping only its place in the source. */
bool function_is_placeholder(const struct function *function);

void function_free(struct function *function);
