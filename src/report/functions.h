/*
 * Every function of a report, with its regions and counts.
 *
 * LLVM's tools know a function by its name alone. But each test program has its own main(), and a
 * __host__ __device__ function has a body for each side. So counts meet their mapping here, one
 * group at a time, and llvm-cov is then given functions whose names are unique.
 */
#pragma once

#include "covmap/regions.h"
#include "report/profiles.h"
#include "report/sources.h"

enum side {
    SIDE_HOST = 1,
    SIDE_DEVICE = 2,
};

struct counter {
    uint64_t count;
    uint64_t warp_threads, warps;        /* From the profiles that count warps too. */
    uint64_t checked_threads, converged; /* From those that have uniform counters. */
};

struct function {
    const char *name; /* Without a file name before it. */
    uint64_t hash;
    uint64_t flags;        /* Of its profile's version word. */
    struct region_map map; /* Empty if there is no mapping. Files are those of the sources. */
    ARRAY(struct counter) counters;
    ARRAY(uint8_t) bitmap;
    unsigned profiled, built; /* The sides on which it was seen in a profile, and in a binary. */
    unsigned refused;         /* Those on which it has counts that could not be trusted. */
    unsigned variant; /* After variants_resolve(): tells apart those of one name and file. */
};

/* A zeroed one is empty. */
struct functions {
    struct sources sources;
    ARRAY(struct function) list;
    struct set keys, names;
    size_t hidden_files; /* After variants_resolve(). */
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

/* "host", "device" or "both". */
const char *function_sides(const struct function *function);

/* Whether the compiler left it out as unused, keeping only its place in the source. */
bool function_is_placeholder(const struct function *function);

void function_free(struct function *function);
