/* Reading the counters of CUDA modules, leaving the program's contexts and streams as they were. */
#pragma once

#include "cuda/registry.h"

enum patience {
    READ_NOW,     /* A snapshot: running kernels are expected. */
    READ_IF_IDLE, /* Wait for kernels; if they outlast the deadline, read nothing. */
    READ_LAST,    /* Wait for kernels; if they outlast it, read what there is and say so. */
};

/* Reads `module` in `context`; NULL means all. False if READ_IF_IDLE found a device busy. */
bool cuda_collect(struct module *module, struct context *context, enum patience patience);

/* Registers the exit handler. Call it when the driver has started, and again at the first load. */
void cuda_watch_exit(void);
