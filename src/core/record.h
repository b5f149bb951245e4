/* This process's part in the record of the run. Called with the state's lock. */
#pragma once

#include "core/state.h"

/* Adds a message, unless it has been added before. */
void record_add_message(struct state *state, enum fact_kind kind, const char *text);

/* Has the record say whether the process owes counts, as the state now has it. */
void record_update(struct state *state);

/*
 * Updates it if the profile has turned out to have another name than the record. A name that was
 * compiled into the program is known only once an image has been read.
 */
void record_follow_profile(struct state *state);
