/* Reading the counters of CUDA modules, leaving the program's contexts and streams as they were. */
#pragma once

#include "cuda/context_scope.h"

enum read_mode {
    READ_SNAPSHOT, /* A snapshot: wait for nothing, and load nothing (cuda/eager_load.h). */
    READ_NOW,      /* Do not wait for kernels. */
    READ_IF_IDLE,  /* Wait; if they outlast the deadline, or a capture is open, read nothing. */
    READ_LAST,     /* Wait for kernels; if they outlast it, read what there is and say so. */
};

/* Reads `module` in `context`; NULL means all. False if READ_IF_IDLE found a device busy. */
bool collect_counts(struct module *module, struct context *context, enum read_mode mode);

/* Registers the exit handler. Call it when the driver has started, and again at the first load. */
void collect_watch_exit(void);
