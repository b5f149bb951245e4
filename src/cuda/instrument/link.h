/* Watching what goes into the driver's linker, for --instrument. The link itself is left alone. */
#pragma once

#include "cuda/signatures.h"

CUDA_HANDLER(link_create);
CUDA_HANDLER(link_data);
CUDA_HANDLER(link_file);
CUDA_HANDLER(link_complete);
CUDA_HANDLER(link_destroy);
