#include "profile/names.h"

#include <errno.h>
#include <stdlib.h>

#include "base/compress.h"
#include "base/hash.h"

struct blob {
    uint64_t size, packed_size;
    struct span payload;
};

static bool take_blob(struct span *rest, struct blob *blob)
{
    return span_take_uleb(rest, &blob->size) && span_take_uleb(rest, &blob->packed_size) &&
           span_take(rest, blob->packed_size ? blob->packed_size : blob->size, &blob->payload);
}

int names_split(struct span section, struct set *blobs, struct fault *fault)
{
    while (section.size) {
        const uint8_t *start = section.data;
        size_t before = section.size;
        struct blob blob;

        if (*start == 0) { /* The linker's padding. */
            section = span_skip(section, 1);
            continue;
        }
        if (!take_blob(&section, &blob))
            return fault_set(fault, EINVAL, "its function names are cut short");
        if (set_add(blobs, span_of(start, before - section.size)) < 0)
            return -ENOMEM;
    }
    return 0;
}

void names_append_blob(struct buffer *section, struct span joined)
{
    buffer_append_uleb(section, joined.size);
    buffer_append_uleb(section, 0);
    buffer_append_span(section, joined);
}

bool names_blob_text(struct span bytes, struct span *joined)
{
    struct blob blob;

    if (!take_blob(&bytes, &blob) || blob.packed_size)
        return false;
    *joined = blob.payload;
    return true;
}

static int add_joined(struct name_index *index, struct span joined)
{
    while (joined.size) {
        const uint8_t *end = memchr(joined.data, 1, joined.size);
        struct span name = span_of(joined.data, end ? (size_t)(end - joined.data) : joined.size);
        long position = set_add(&index->names, name);

        if (position < 0)
            return -ENOMEM;
        if ((size_t)position == index->refs.count) {
            uint64_t ref = hash_md5(name);

            if (!array_push(&index->refs, ref) || !table_insert(&index->by_ref, ref, position))
                return -ENOMEM;
        }
        joined = span_skip(joined, name.size + 1);
    }
    return 0;
}

int name_index_add(struct name_index *index, const struct set *blobs, struct fault *fault)
{
    struct buffer text = {0};
    int error = 0;

    for (size_t i = 0; i < blobs->members.count && !error; i++) {
        struct span bytes = blobs->members.items[i];
        struct blob blob;

        if (!take_blob(&bytes, &blob))
            continue;
        if (blob.packed_size) {
            buffer_truncate(&text, 0);
            error = decompress(COMPRESSION_ZLIB, blob.payload, blob.size, &text, fault);
            blob.payload = buffer_span(&text);
        }
        if (!error)
            error = add_joined(index, blob.payload);
    }
    buffer_free(&text);
    return error;
}

const char *name_index_find(const struct name_index *index, uint64_t name_ref)
{
    struct table_search search = table_search(&index->by_ref, name_ref);
    uint32_t position;

    while (table_next(&search, &position))
        if (index->refs.items[position] == name_ref)
            return set_string(&index->names, position);
    return NULL;
}

void name_index_free(struct name_index *index)
{
    set_free(&index->names);
    free(index->refs.items);
    table_free(&index->by_ref);
    *index = (struct name_index){0};
}
