/* Taking lines out of a function's mapping, so that another record can count them. */
#pragma once

#include "covmap/regions.h"

/*
 * Leaves lines `first` to `last` of the function's own file with no count, and removes the macros
 * that were expanded there. The function keeps its first region. 0 or -ENOMEM.
 */
int region_map_cut(struct region_map *map, uint32_t first, uint32_t last);

/* Brings regions into the order that encoding needs. Those that start together keep theirs. */
void region_map_sort(struct region_map *map);
