#include "covmap/file_list.h"

#include <errno.h>

#include "base/compress.h"
#include "base/hash.h"
#include "covmap/cursor.h"

#define COVMAP_VERSION 6

/* The first path is the compiler's folder, which the relative ones start from. */
static void take_paths(struct cursor *cursor, uint32_t count, struct buffer *paths)
{
    struct span folder = {0}, path = {0};

    for (uint32_t i = 0; i < count && !cursor->failed; i++) {
        uint32_t size = cursor_take(cursor);

        cursor->failed |= !span_take(&cursor->rest, size, &path);
        if (folder.size && !span_starts_with(path, "/"))
            buffer_printf(paths, "%.*s/", SPAN_FORMAT(folder));
        buffer_printf(paths, "%.*s", (int)path.size, path.size ? (const char *)path.data : "");
        buffer_append_zeros(paths, 1);
        if (i == 0)
            folder = path;
    }
}

int file_list_decode(struct span entry, uint64_t *files_ref, struct buffer *paths,
                     struct fault *fault)
{
    struct cursor cursor = {span_skip(entry, COVMAP_HEADER_SIZE), false};
    uint32_t version = span_uint(entry, 12, 4), count, size, packed_size;
    struct buffer unpacked = {0};
    int error = 0;

    if (version != COVMAP_VERSION)
        return fault_set(fault, ENOTSUP, "coverage mapping version %u is not supported (%d is)",
                         version + 1, COVMAP_VERSION + 1);
    *files_ref = hash_md5(cursor.rest);
    count = cursor_take(&cursor);
    size = cursor_take(&cursor);
    packed_size = cursor_take(&cursor);
    if (packed_size) {
        error = decompress(COMPRESSION_ZLIB, cursor.rest, size, &unpacked, fault);
        cursor.rest = buffer_span(&unpacked);
    }
    if (!error)
        take_paths(&cursor, count, paths);
    buffer_free(&unpacked);
    if (paths->failed)
        return -ENOMEM;
    return cursor.failed ? fault_set(fault, EINVAL, "its list of source files is damaged") : error;
}

uint64_t file_list_encode(const struct span *paths, size_t count, struct buffer *out)
{
    struct buffer names = {0}, list = {0};
    uint64_t files_ref;

    buffer_append_uleb(&names, 0);
    for (size_t i = 0; i < count; i++) {
        buffer_append_uleb(&names, paths[i].size);
        buffer_append_span(&names, paths[i]);
    }
    buffer_append_uleb(&list, count + 1);
    buffer_append_uleb(&list, names.size);
    buffer_append_uleb(&list, 0);
    buffer_append_span(&list, buffer_span(&names));
    out->failed |= names.failed || list.failed;

    buffer_append(out, (uint32_t[]){0, list.size, 0, COVMAP_VERSION}, COVMAP_HEADER_SIZE);
    buffer_append_span(out, buffer_span(&list));
    files_ref = hash_md5(buffer_span(&list));
    buffer_free(&names);
    buffer_free(&list);
    return files_ref;
}
