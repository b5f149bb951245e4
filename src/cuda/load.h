/* Every way to load an image. */
#pragma once

#include "cuda/signatures.h"

CUDA_HANDLER(module_file);
CUDA_HANDLER(module_data);
CUDA_HANDLER(module_options);
CUDA_HANDLER(library_data);
CUDA_HANDLER(library_file);
