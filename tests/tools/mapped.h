/* Reading back the line counts of an --instrument profile, where there is no llvm-cov. */
#pragma once

#include "profile/profile.h"

struct mapped_region {
    struct span path;
    uint64_t line, last_line;
    bool is_branch;
    uint64_t count, not_taken;
};

/* `profile` has both counts and mappings. */
void mapped_each(const struct profile *profile,
                 void (*visit)(const struct mapped_region *region, void *context), void *context);
