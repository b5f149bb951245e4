#include "base/compress.h"

#include <errno.h>
#include <inttypes.h>
#include <lz4.h>
#include <zlib.h>
#include <zstd.h>

#include "base/limits.h"
#include "base/loader.h"

#define ZLIB_FUNCTIONS(X) X(uncompress)
#define ZSTD_FUNCTIONS(X) X(ZSTD_decompress) X(ZSTD_findFrameCompressedSize)
#define LZ4_FUNCTIONS(X) X(LZ4_decompress_safe)

LAZY_LIBRARY(zlib, BUNDLED("libz.so.1"), ZLIB_FUNCTIONS);
LAZY_LIBRARY(zstd, BUNDLED("libzstd.so.1"), ZSTD_FUNCTIONS);
LAZY_LIBRARY(lz4, BUNDLED("liblz4.so.1"), LZ4_FUNCTIONS);

static bool unpack_zlib(struct span packed, void *to, size_t size)
{
    uLongf got = size;

    return zlib.uncompress(to, &got, packed.data, packed.size) == Z_OK && got == size;
}

static bool unpack_zstd(struct span packed, void *to, size_t size)
{
    /* Containers pad the frame. */
    size_t frame = zstd.ZSTD_findFrameCompressedSize(packed.data, packed.size);

    return frame <= packed.size && zstd.ZSTD_decompress(to, size, packed.data, frame) == size;
}

static bool unpack_lz4(struct span packed, void *to, size_t size)
{
    return lz4.LZ4_decompress_safe((const char *)packed.data, to, (int)packed.size, (int)size) ==
           (int)size;
}

static const struct method {
    const char *name;
    struct lazy_library *library;
    bool (*unpack)(struct span packed, void *to, size_t size);
    uint64_t best_ratio; /* That the format can express. */
} methods[] = {
    [COMPRESSION_ZLIB] = {"zlib", &zlib_library, unpack_zlib, 1032},
    [COMPRESSION_ZSTD] = {"zstd", &zstd_library, unpack_zstd, 32768},
    [COMPRESSION_LZ4] = {"LZ4", &lz4_library, unpack_lz4, 255},
};

void decompress_prepare(enum compression method)
{
    lazy_library_open(methods[method].library, &(struct fault){0});
}

int decompress(enum compression method, struct span packed, uint64_t size, struct buffer *out,
               struct fault *fault)
{
    const struct method *how = &methods[method];
    size_t before = out->size;
    void *room;
    int error;

    if (size > LIMIT_IMAGE_SIZE || packed.size > LIMIT_IMAGE_SIZE)
        return fault_set(fault, EFBIG,
                         "it would decompress to %" PRIu64 " bytes, past the limit of %" PRIu64
                         " MiB",
                         size, LIMIT_IMAGE_SIZE / MIB);
    if (size / how->best_ratio > packed.size)
        return fault_set(fault, EINVAL, "its %s data is too short for its stated size", how->name);
    error = lazy_library_open(how->library, fault);
    if (error)
        return error;
    room = buffer_extend(out, size);
    if (!room)
        return -ENOMEM;
    if (!how->unpack(packed, room, size)) {
        buffer_truncate(out, before);
        return fault_set(fault, EINVAL, "its %s data is damaged", how->name);
    }
    return 0;
}
