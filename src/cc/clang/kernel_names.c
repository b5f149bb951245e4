#include "cc/clang/kernel_names.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/set.h"
#include "profile/indexed.h"

#define KERNEL_PREFIX "__omp_offloading_"
#define LONGEST_NAME 8192

struct renaming {
    const char *source;
    struct set places;           /* Such as "main_l9". */
    ARRAY(struct span) file_ids; /* For each place, such as "fe00_a74392_". */
    struct set names;            /* The new ones. */
    ARRAY(struct buffer) data;   /* For each of those. */
};

/* Moves `rest` past the prefix and the file's identity, which it returns. Empty if there is none.
 */
static struct span take_file_id(struct span *rest)
{
    const uint8_t *found =
        rest->size ? memmem(rest->data, rest->size, KERNEL_PREFIX, strlen(KERNEL_PREFIX)) : NULL;
    struct span id = {0};
    size_t size = 0;

    *rest = span_skip(*rest, found ? found - rest->data + strlen(KERNEL_PREFIX) : rest->size);
    for (int number = 0; number < 2; number++) {
        while (size < rest->size && isxdigit(rest->data[size]))
            size++;
        if (span_uint(*rest, size++, 1) != '_')
            return id;
    }
    span_take(rest, size, &id);
    return id;
}

/* Extends `place` to the next "_l" and line number. A mangled name may hold several. */
static bool extend_place(struct span text, struct span *place)
{
    size_t at = place->size;

    for (; at + 2 < text.size && at < LONGEST_NAME && isgraph(text.data[at]); at++) {
        if (!span_starts_with(span_skip(text, at), "_l") || !isdigit(text.data[at + 2]))
            continue;
        for (at += 2; at < text.size && isdigit(text.data[at]);)
            at++;
        *place = span_of(text.data, at);
        return true;
    }
    return false;
}

/* Bitcode keeps its symbols' names as plain text, one after another. */
static int find_kernels(struct renaming *renaming, struct span rest)
{
    while (rest.size) {
        struct span id = take_file_id(&rest), place = {0};

        while (id.size && extend_place(rest, &place) && !span_contains(place, KERNEL_PREFIX)) {
            long position = set_add(&renaming->places, place);

            if (position < 0 || ((size_t)position == renaming->file_ids.count &&
                                 !array_push(&renaming->file_ids, id)))
                return -ENOMEM;
        }
    }
    return 0;
}

/* In IR profiles, a static function's name follows its source's path and a semicolon. */
static struct span rename_source(const struct renaming *renaming, struct span name,
                                 struct buffer *renamed)
{
    const uint8_t *semicolon = memrchr(name.data, ';', name.size), *slash;
    struct span path = span_of(name.data, semicolon ? semicolon - name.data : 0);

    slash = memrchr(path.data, '/', path.size);
    if (!path.size || !span_is(span_skip(path, slash ? slash + 1 - path.data : 0),
                               file_base_name(renaming->source)))
        return name;
    buffer_append_string(renamed, renaming->source);
    return span_skip(name, path.size);
}

static void rename_function(const struct renaming *renaming, struct span name,
                            struct buffer *renamed)
{
    struct span whole = rename_source(renaming, name, renamed), rest = whole, place = {0};
    struct span old_id = take_file_id(&rest), id = old_id;

    while (old_id.size && extend_place(rest, &place)) {
        long position = set_find(&renaming->places, place);

        if ((size_t)position < renaming->file_ids.count)
            id = renaming->file_ids.items[position];
    }
    if (!whole.data || !old_id.size) {
        buffer_append_span(renamed, whole);
        return;
    }
    buffer_append(renamed, whole.data, old_id.data - whole.data);
    buffer_append_span(renamed, id);
    buffer_append_span(renamed, rest);
}

/* Data is a series of records, told apart by their hashes, so several entries' can be joined. */
static int note_entry(struct span name, struct span data, void *context)
{
    struct renaming *renaming = context;
    struct buffer renamed = {0};
    long position = 0;

    rename_function(renaming, name, &renamed);
    if (!span_equal(buffer_span(&renamed), name)) {
        position = renamed.failed ? -ENOMEM : set_add(&renaming->names, buffer_span(&renamed));
        if ((size_t)position == renaming->data.count &&
            !array_push(&renaming->data, (struct buffer){0}))
            position = -ENOMEM;
        if (position >= 0)
            buffer_append_span(&renaming->data.items[position], data);
    }
    buffer_free(&renamed);
    return position < 0 ? -ENOMEM : 0;
}

/* The bucket is written again at the end, the new entry last: one of the same name goes first. */
static int add_entry(struct buffer *profile, uint64_t buckets_at, uint64_t bucket_count,
                     struct span name, const struct buffer *data)
{
    struct indexed_entry_header header = {hash_md5(name), name.size, data->size};
    uint64_t bucket_at = buckets_at + 8 * (header.name_hash & (bucket_count - 1));
    uint64_t old = span_uint(buffer_span(profile), bucket_at, 8), new = profile->size;
    uint16_t count = 1 + (old ? span_uint(buffer_span(profile), old, 2) : 0);
    struct span entries;
    int error = indexed_read_bucket(buffer_span(profile), old, NULL, NULL, &entries);

    if (error || !count)
        return error ? error : -EINVAL;
    buffer_append(profile, &count, sizeof(count));
    if (data->failed || !buffer_extend(profile, entries.size) || profile->failed)
        return -ENOMEM;
    memcpy(profile->data + new + 2, profile->data + old + 2, entries.size);
    memcpy(profile->data + bucket_at, &new, sizeof(new));
    buffer_append(profile, &header, sizeof(header));
    buffer_append_span(profile, name);
    buffer_append_span(profile, buffer_span(data));
    return buffer_status(profile);
}

long kernel_names_update(struct span profile, struct span host_ir, const char *source,
                         struct buffer *out)
{
    struct renaming renaming = {.source = source};
    struct span buckets = indexed_buckets(profile);
    long added;
    int error;

    if (!buckets.size)
        return -EINVAL;
    error = find_kernels(&renaming, host_ir);
    if (!error)
        error = indexed_each_entry(profile, note_entry, &renaming);
    added = (long)renaming.data.count;
    if (!error && added) {
        buffer_append_span(out, profile);
        error = buffer_status(out);
    }
    for (size_t i = 0; i < renaming.data.count; i++) {
        if (!error)
            error = add_entry(out, buckets.data - profile.data, buckets.size / 8,
                              renaming.names.members.items[i], &renaming.data.items[i]);
        buffer_free(&renaming.data.items[i]);
    }
    set_free(&renaming.places);
    set_free(&renaming.names);
    free(renaming.file_ids.items);
    free(renaming.data.items);
    return error ? error : added;
}
