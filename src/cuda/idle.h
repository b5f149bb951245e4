/* Waiting, with a deadline, for a context's kernels to end. */
#pragma once

#include "cuda/context_scope.h"

/* -EBUSY at the deadline; and at once if `spare_captures` and the wait would invalidate one. */
int idle_wait(const struct context_scope *scope, uint64_t deadline, bool spare_captures,
              struct fault *fault);

/* Says that an open capture kept kernels from being waited for. */
void idle_note_capturing(void);
