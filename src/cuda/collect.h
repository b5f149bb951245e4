/* Reading the counters of CUDA modules, leaving the program's contexts and streams as they were. */
#pragma once

#include "cuda/visit.h"

enum patience {
    READ_SETTLED, /* A snapshot: wait for nothing, and load nothing (cuda/settle.h). */
    READ_NOW,     /* Do not wait for kernels. */
    READ_IF_IDLE, /* Wait; if they outlast the deadline, or a capture is open, read nothing. */
    READ_LAST,    /* Wait for kernels; if they outlast it, read what there is and say so. */
};

/* Reads `module` in `context`; NULL means all. False if READ_IF_IDLE found a device busy. */
bool cuda_collect(struct module *module, struct context *context, enum patience patience);

/* False if kernels outlast the deadline, or a capture is open. */
bool cuda_wait_idle(const struct visit *visit, uint64_t deadline);

/* Registers the exit handler. Call it when the driver has started, and again at the first load. */
void cuda_watch_exit(void);

/*
 * Waiting for a context's kernels would invalidate any graph capture in it. Count a capture before
 * the driver sees it begin, so that no wait slips in between.
 */
void cuda_count_captures(int change);
bool cuda_capturing(void);

/* Says that counts were read without waiting for kernels, and why. */
void cuda_note_unwaited(void);
