/*
 * Clang's coverage mappings leave out the statements of most OpenMP directives, or count them as
 * the code around them, and give overlapping mappings to the functions that it outlines. This takes
 * those lines out of clang's mappings, and counts them by basic block in one record for each
 * region: a kernel, or a directive that is inside no other.
 */
#pragma once

#include "cc/clang/edit.h"
#include "cc/clang/omp_source.h"

/* For a module that no pass has run on, with debug locations and the names of its blocks. */
int omp_regions_count(LLVMModuleRef module, struct omp_source *source,
                      const struct edit_input *input);
