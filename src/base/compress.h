#pragma once

#include "base/buffer.h"
#include "base/fault.h"

enum compression {
    COMPRESSION_ZLIB,
    COMPRESSION_ZSTD,
    COMPRESSION_LZ4, /* A bare block. */
};

/* Opens the library ahead of need, at a moment when calling the dynamic loader is safe. */
void decompress_prepare(enum compression method);

/* Appends exactly `size` bytes to `out`, or fails and appends none. */
int decompress(enum compression method, struct span packed, uint64_t size, struct buffer *out,
               struct fault *fault);
