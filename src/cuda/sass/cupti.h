/*
 * The part of CUPTI that counts machine instructions, opened at first use. It is declared here so
 * that gpuprof builds without it: every request starts with its size, which fixes its layout.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "cuda/sass/notices.h"
#include "sass/map.h"

/* The count of one metric for one instruction. */
struct cupti_count {
    uint32_t checksum; /* Of the cubin. */
    const char *symbol;
    uint32_t offset;
    enum sass_metric metric;
    uint64_t value;
};

struct cupti_counts {
    struct cupti_count *items;
    size_t count, capacity;
};

/*
 * Opens CUPTI, and has `listen` called from within the program's driver calls. `caller` is an
 * address in the program's CUDA runtime, beside which it may have a CUPTI of its own. The faults of
 * all these say what the user can do.
 */
int cupti_start(const void *caller, void (*listen)(const struct notice *notice),
                struct fault *fault);

/* Kernels that are launched from now on are counted. */
int cupti_enable(CUcontext context, struct fault *fault);
/* Counts that were not taken are lost. */
int cupti_disable(CUcontext context, struct fault *fault);

/*
 * Appends the counts since the last call, but for those of 0. It waits for the context, and
 * invalidates its captures.
 */
int cupti_take_counts(CUcontext context, struct cupti_counts *counts, struct fault *fault);

int cupti_checksum(struct span cubin, uint32_t *checksum, struct fault *fault);
