/* Making coverage mappings of our own, for code that clang never saw. */
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"

/* Whole lines with one counter, or a branch with two: `counter` if taken, the next if not. */
struct region {
    uint32_t line, last_line;
    uint32_t column; /* Of a branch; 0 for lines. */
    uint32_t counter;
};

/* Appends the mapping of one function in one file. The regions are in the order of their lines. */
void regions_encode(const struct region *regions, size_t count, struct buffer *out);

/* Adds such a mapping, and its file, to the profile. */
int regions_add_mapping(struct profile *profile, const struct profile_record *record,
                        struct span path, struct span encoded);
