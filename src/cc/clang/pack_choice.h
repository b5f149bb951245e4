/* Leaving functions out of a unit. */
#pragma once

#include "base/set.h"

/* Which functions are to have counters, over repeated packs of one source. Zeroed, all are. */
struct pack_choice {
    struct set omitted;     /* The name references of those that are not. */
    ARRAY(uint64_t) owners; /* For each counter of the latest unit, its function's. */
};

/* Leaves the function that owns this counter out of later packs. */
int pack_choice_omit(struct pack_choice *choice, uint32_t counter);
void pack_choice_free(struct pack_choice *choice);

bool pack_choice_omits(const struct pack_choice *choice, uint64_t name_ref);
