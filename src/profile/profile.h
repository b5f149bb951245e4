/* Functions and their counts, in memory. A zeroed profile is empty. */
#pragma once

#include "base/fault.h"
#include "base/set.h"

/* LLVM's version word: a raw format version, and flags that say what the counters mean. */
#define PROFILE_FORMAT(version) ((uint32_t)(version))
#define PROFILE_FLAGS(version) ((version) & ~UINT64_C(0xffffffff))
#define PROFILE_FLAG_IR (UINT64_C(1) << 56)

#define PROFILE_VALUE_KINDS 3

struct profile_record {
    uint64_t name_ref, hash;
    uint32_t first_counter, counter_count;
    uint32_t first_bitmap_byte, bitmap_size;
    uint16_t value_sites[PROFILE_VALUE_KINDS];
    uint16_t wave_size;
};

struct profile {
    uint64_t version;
    /* Each record's counters and bitmap follow those of the one before. */
    ARRAY(struct profile_record) records;
    ARRAY(uint64_t) counters;
    ARRAY(uint64_t) uniform; /* Empty, or one for each counter. */
    ARRAY(uint8_t) bitmap;
    /* The entries of __llvm_prf_names, __llvm_covmap and __llvm_covfun, each kept once. */
    struct set names, covmap, covfun;
    struct table index; /* Of the first records; profile_add() completes it. */
};

/* -ENOTSUP unless we know the format and how its counters are laid out. */
int profile_check_version(uint64_t version, struct fault *fault);

/*
 * Appends a record, setting its first_* fields. `counters` and `uniform` are arrays of 64-bit words
 * at any alignment; these and `bitmap` may be NULL for zeros.
 */
int profile_append(struct profile *profile, struct profile_record record, const void *counters,
                   const void *uniform, const void *bitmap);

/*
 * Adds `other` to `profile`: counts of the same function are summed and bitmaps ORed. On failure no
 * count has changed. `other` may be a difference (profile_subtract()): no sum goes below zero.
 */
int profile_add(struct profile *profile, const struct profile *other);

/* Subtracts the counts of `earlier`, whose records must be the first ones of `profile`. */
void profile_subtract(struct profile *profile, const struct profile *earlier);

/* The reverse of profile_subtract(). */
void profile_restore(struct profile *profile, const struct profile *earlier);

void profile_free(struct profile *profile);
