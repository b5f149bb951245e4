/* An indexed profile tells neither its side nor its program: only the mappings that fit it do. */
#pragma once

#include "report/input/binaries.h"
#include "report/input/functions.h"

/*
 * Adds the functions that `group` counts. Their mappings are in `objects`, which are the paths of
 * mapping objects, or in the binaries; if there are neither, in the mapping objects beside it.
 */
void match_indexed(struct functions *functions, const struct profile_group *group,
                   const struct name_index *names, const struct set *objects,
                   const struct binaries *binaries, unsigned sides);
