#include "profile/indexed.h"

#include <errno.h>

#include "base/buffer.h"
#include "base/hash.h"
#include "profile/names.h"

#define MAGIC UINT64_C(0x8169666f72706cff)
#define VERSION_AT 8
#define TABLE_OFFSET_AT 32 /* In every version. */

/* Those of LLVM 18 to 23. */
#define OLDEST_VERSION 11
#define NEWEST_VERSION 14
#define FIRST_PACKED_VERSION 14

struct reader {
    struct profile *profile;
    uint32_t version;
    struct buffer names, bitmap;
};

bool indexed_has_magic(struct span file)
{
    return span_uint(file, 0, 8) == MAGIC;
}

/* The table must lie clear of the header, since a caller may change it. */
struct span indexed_buckets(struct span file)
{
    uint64_t table_at = span_uint(file, TABLE_OFFSET_AT, 8), count = span_uint(file, table_at, 8);
    struct span buckets = {0};

    if (indexed_has_magic(file) && table_at >= TABLE_OFFSET_AT + 8 && count <= file.size &&
        !(count & (count - 1)))
        span_slice(file, table_at + 16, 8 * count, &buckets);
    return buckets;
}

/* Offset 0 is an empty bucket. */
int indexed_read_bucket(struct span file, uint64_t offset, indexed_visit visit, void *context,
                        struct span *entries)
{
    struct span rest = span_skip(file, offset + 2), name, data;
    int error = 0;

    if (offset > file.size - 2)
        return -EINVAL;
    *entries = rest;
    for (uint64_t left = offset ? span_uint(file, offset, 2) : 0; left && !error; left--) {
        struct indexed_entry_header header;

        if (!span_read(rest, 0, &header, sizeof(header)) ||
            !span_take(&rest, sizeof(header), &name) ||
            !span_take(&rest, header.name_size, &name) ||
            !span_take(&rest, header.data_size, &data))
            return -EINVAL;
        error = visit ? visit(name, data, context) : 0;
    }
    entries->size -= rest.size;
    return error;
}

/* Buckets may not overlap the table, nor together be larger than the file. */
int indexed_each_entry(struct span file, indexed_visit visit, void *context)
{
    struct span buckets = indexed_buckets(file);
    uint64_t table_at = span_uint(file, TABLE_OFFSET_AT, 8), total = 0;

    for (uint64_t at = 0; at < buckets.size; at += 8) {
        uint64_t offset = span_uint(buckets, at, 8);
        struct span entries;
        int error = indexed_read_bucket(file, offset, visit, context, &entries);

        if (error)
            return error;
        total += entries.size;
        if (total > file.size ||
            (offset < table_at + 16 + buckets.size && offset + 2 + entries.size > table_at))
            return -EINVAL;
    }
    return buckets.size ? 0 : -EINVAL;
}

/* A 64-bit count, and that many items of `size` bytes, padded to 8 bytes. */
static bool take_list(struct span *rest, size_t size, uint32_t *count, struct span *items)
{
    uint64_t wanted = span_uint(*rest, 0, 8);

    *count = wanted;
    return wanted == *count && span_take(rest, 8, items) &&
           span_take(rest, align_up(wanted * size, 8), items);
}

/* Each record is a hash, counters, a bitmap, from version 14 uniformity bits, and value data. */
static int read_entry(struct span name, struct span rest, void *context)
{
    struct reader *reader = context;
    size_t bitmap_step = reader->version >= FIRST_PACKED_VERSION ? 1 : 8;
    int error = 0;

    buffer_append_string(&reader->names, reader->names.size ? "\1" : "");
    buffer_append_span(&reader->names, name);
    if (!name.size || memchr(name.data, 1, name.size))
        return -EINVAL;
    while (rest.size && !error) {
        struct profile_record record = {.name_ref = hash_md5(name), .hash = span_uint(rest, 0, 8)};
        struct span counters, bitmap, unused;

        if (!span_take(&rest, 8, &unused) ||
            !take_list(&rest, 8, &record.counter_count, &counters) ||
            !take_list(&rest, bitmap_step, &record.bitmap_size, &bitmap) ||
            (reader->version >= FIRST_PACKED_VERSION &&
             !take_list(&rest, 1, &(uint32_t){0}, &unused)) ||
            span_uint(rest, 0, 4) < 8 || !span_take(&rest, span_uint(rest, 0, 4), &unused))
            return -EINVAL;
        buffer_truncate(&reader->bitmap, 0);
        for (uint32_t i = 0; i < record.bitmap_size; i++)
            buffer_append(&reader->bitmap, bitmap.data + i * bitmap_step, 1);
        error = reader->bitmap.failed ? -ENOMEM
                                      : profile_append(reader->profile, record, counters.data, NULL,
                                                       reader->bitmap.data);
    }
    return error;
}

int indexed_read(struct span file, struct profile *profile, struct fault *fault)
{
    uint64_t version = span_uint(file, VERSION_AT, 8);
    struct reader reader = {.profile = profile, .version = PROFILE_FORMAT(version)};
    struct buffer blob = {0};
    int error;

    if (reader.version < OLDEST_VERSION || reader.version > NEWEST_VERSION)
        return fault_set(fault, ENOTSUP,
                         "indexed profile version %u is not supported (%d to %d are)",
                         reader.version, OLDEST_VERSION, NEWEST_VERSION);
    profile->version = PROFILE_FLAGS(version) | 10;
    error = profile_check_version(profile->version, fault);
    if (!error && (error = indexed_each_entry(file, read_entry, &reader)) == -EINVAL)
        fault_describe(fault, "it is damaged or cut short");
    names_append_blob(&blob, buffer_span(&reader.names));
    if (!error &&
        (reader.names.failed || blob.failed || set_add(&profile->names, buffer_span(&blob)) < 0))
        error = -ENOMEM;
    buffer_free(&reader.names);
    buffer_free(&reader.bitmap);
    buffer_free(&blob);
    return error;
}
