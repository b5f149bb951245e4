/* What device code the program has loaded, so that a run without a profile can say why. */
#pragma once

#include "core/state.h"

/* How to get counters into the code of any target. */
#define LOADS_REBUILD_ADVICE                                                                       \
    "has no counters; rebuild it with 'gpuprof-cc clang++ -fprofile-instr-generate "               \
    "-fcoverage-mapping'"

/* Code with counters, so that a profile is owed. */
void loads_note_instrumented(const char *name);

/* Code without. `advice` follows the name in a sentence: why it has none, and what to do. */
void loads_note_uninstrumented(const char *name, const char *advice);

/* At exit, with the lock: says why there is no profile, if there is none and nothing has said so.
 */
void loads_explain_if_empty(const struct state *state);
