/* Keeping the supervisor of --rescue informed (profile/rescue.h). Called with the state's lock. */
#pragma once

#include "core/state.h"
#include "core/totals.h"
#include "profile/rescue.h"

/* One unit's counts, in device memory that another process can hold through `fd`. */
struct shared_counts {
    int fd;
    struct rescue_place place;
    struct span unit, plan;
};

/* `counts` stays valid, and always holds what the totals have of the area. */
int rescue_client_add_area(struct state *state, struct totals *totals, const struct profile *counts,
                           const struct shared_counts *shared, struct fault *fault);

/* For the kinds that carry nothing. Does nothing if the process has no areas. */
void rescue_client_tell(struct state *state, enum rescue_kind kind);
