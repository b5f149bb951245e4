/* Putting the code of a function's probes and flushes on their arcs. */
#pragma once

#include "ptx/count/code.h"

/* Reorders the probes, and places their slots in `plan`. */
int emit_function(struct emitter *emitter, const struct flow *flow, struct probes *probes,
                  struct plan *plan);
