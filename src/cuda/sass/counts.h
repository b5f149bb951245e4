/*
 * The counts that CUPTI has given, for each cubin that it may give any for. All contexts add to the
 * same ones, and they last as long as the process.
 */
#pragma once

#include "cuda/sass/cupti.h"

/* Needed before its counts come. A cubin may be added any number of times. */
void counts_add_cubin(struct span cubin);

/*
 * Marks a kernel's counts as too low, and those of all the code that it may run. The totals have
 * the marks after the next counts_update_totals() or counts_take().
 */
void counts_note_uncounted(const char *kernel);
void counts_update_totals(void);

/*
 * Takes the context's counts from CUPTI, and adds them to the totals. The context is idle. Any of
 * the `launched` kernels that gets none is reported, and marked.
 */
int counts_take(CUcontext context, const struct set *launched, struct fault *fault);
