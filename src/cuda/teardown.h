/* The lives of contexts and modules: counters are read just before the driver frees them. */
#pragma once

#include "cuda/signatures.h"

CUDA_HANDLER(init);
CUDA_HANDLER(module_unload);
CUDA_HANDLER(library_unload);
CUDA_HANDLER(context_create_v2);
CUDA_HANDLER(context_create_v3);
CUDA_HANDLER(context_create_v4);
CUDA_HANDLER(context_destroy);
CUDA_HANDLER(context_attach);
CUDA_HANDLER(context_detach);
CUDA_HANDLER(primary_retain);
CUDA_HANDLER(primary_release);
CUDA_HANDLER(primary_reset);
CUDA_HANDLER(green_destroy);
