/* Input past these sizes is refused before any memory is set aside for it. */
#pragma once

#include <stdint.h>

#define MIB (UINT64_C(1) << 20)

/* One device image or one section of it, also after decompression. */
#define LIMIT_IMAGE_SIZE (2047 * MIB)
/* In one image or one profile. */
#define LIMIT_FUNCTIONS (UINT64_C(1) << 24)
#define LIMIT_COUNTERS (UINT64_C(1) << 27)
