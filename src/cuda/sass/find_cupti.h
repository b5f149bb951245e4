/* Where CUPTI is: in the process already, beside the program's CUDA runtime, or in a toolkit. */
#pragma once

#include "base/buffer.h"
#include "base/fault.h"

#define CUPTI_ADVICE                                                                               \
    "install the CUPTI of CUDA 12.2 or later (the toolkit's, or 'pip install "                     \
    "nvidia-cuda-cupti'), "                                                                        \
    "and set GPUPROF_CUPTI to its libcupti.so if it is still not found"

/* Loads it, and gives the name to open it by. `caller` is an address in that runtime. */
int find_cupti(const void *caller, struct buffer *path, struct fault *fault);
