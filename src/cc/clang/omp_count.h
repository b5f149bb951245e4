/* Making one record of a region's lines, each counted in the outlined function that runs it. */
#pragma once

#include "cc/clang/omp_family.h"

/* If `is_root`, the region is all of a kernel or function, and its first line counts the calls. */
int omp_count_region(struct family *family, const struct directive *region, const char *name,
                     bool is_root);
