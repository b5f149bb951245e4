/* Telling the user, the record of the run and gpuprof-exec --strict what is wrong with the counts.
 */
#pragma once

#include "core/state.h"

/* Appends a line to the file that gpuprof-exec --strict judges the run by. */
void status_report(const char *word, const char *detail);

/* The rest take the lock. Each distinct message is printed, recorded and reported once. */
void status_warn(struct state *state, const char *line);

/* An image's counts are missing. */
void status_skip(const char *name, const char *reason);

/* An image's counts will mislead. `flaw` follows the name in a sentence. */
void status_note_flaw(const char *name, const char *flaw);

/* Counts are incomplete, as when a kernel still runs. Marks the profile unfinished. */
void status_note_partial(const char *reason);

/* A device could not be read: marks the profile unfinished, and leaves the rest to a supervisor. */
void status_note_unread(void);
