/*
 * LLVM's indexed profiles (.profdata). They hold a hash table from function names to records: a
 * bucket count, an entry count and each bucket's offset. A bucket is a 16-bit count and its
 * entries.
 */
#pragma once

#include "profile/profile.h"

/* An entry is this, a name, and the records of the functions that have it. */
struct indexed_entry_header {
    uint64_t name_hash, name_size, data_size;
};

typedef int (*indexed_visit)(struct span name, struct span data, void *context);

bool indexed_has_magic(struct span file);

/* The buckets' offsets, or nothing if the file is no indexed profile. */
struct span indexed_buckets(struct span file);

/* Finds the entries of the bucket at `offset`, and visits each unless `visit` is NULL. */
int indexed_read_bucket(struct span file, uint64_t offset, indexed_visit visit, void *context,
                        struct span *entries);

/* -EINVAL if the table is damaged. A visit that returns other than 0 ends the walk. */
int indexed_each_entry(struct span file, indexed_visit visit, void *context);

/* Reads the names, counters and bitmaps into the empty `profile`, as if of a raw profile. */
int indexed_read(struct span file, struct profile *profile, struct fault *fault);
