/* Keeping the supervisor of --rescue informed (profile/rescue.h). Called with the state's lock. */
#pragma once

#include "core/state.h"

/* `counts` stays valid, and always holds what the totals have of the slot. */
int supervisor_add_slot(struct state *state, struct output *output, const struct profile *counts,
                        const struct shared_counts *shared, struct fault *fault);

/* For the kinds that carry nothing. Does nothing if the process has no slots. */
void supervisor_tell(struct state *state, enum rescue_kind kind);
