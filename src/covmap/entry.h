/* The entries of __llvm_covfun, one for each function, and splitting both sections into entries. */
#pragma once

#include "base/buffer.h"
#include "base/fault.h"
#include "base/set.h"

struct mapping_entry {
    uint64_t name_ref, hash;
    uint64_t files_ref; /* Stands for the entry of __llvm_covmap that lists its source files. */
    struct span map;    /* See covmap/regions.h. */
};

struct mapping_entry mapping_entry_decode(struct span bytes);
void mapping_entry_encode(const struct mapping_entry *entry, struct buffer *out);

/* These add each entry of a section to `entries`. */
int covfun_split(struct span section, struct set *entries, struct fault *fault);
int covmap_split(struct span section, struct set *entries, struct fault *fault);
