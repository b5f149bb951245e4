/*
 * Loading an image to see what the driver makes of it. The last such load is the one that the
 * program gets, so nothing is compiled twice.
 */
#pragma once

#include <stdbool.h>

#include "cuda/instrument/jit_options.h"

/* How the program loads. A zeroed one is a library without options, which needs no context. */
struct trial {
    bool is_module;
    unsigned count;
    CUlibraryOption options[CU_LIBRARY_NUM_OPTIONS];
    void *values[CU_LIBRARY_NUM_OPTIONS];

    void *handle; /* The CUmodule or CUlibrary, while one is loaded. */
};

void trial_set_library_options(struct trial *trial, unsigned count, const CUlibraryOption *options,
                               void *const *values);

/* Unloads what it held before. The driver writes to some of `options`. */
CUresult trial_load(struct trial *trial, const void *image, struct jit_options *options);
void trial_unload(struct trial *trial);

/* This makes the driver compile now: a lazy load would leave any error for the first launch. */
CUresult trial_registers(const struct trial *trial, const char *kernel, int *registers);
