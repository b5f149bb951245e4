#include "cuda/instrument/origins.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/once.h"
#include "base/set.h"
#include "image/elf.h"

struct entry {
    uint64_t key;
    struct origin *origin;
};

static struct process_lock guard;
static struct {
    ARRAY(struct entry) finished, pending;
    struct table by_image;
    struct set names;
    ARRAY(uint64_t) name_hashes;
} all;

static void lock(void)
{
    process_lock(&guard, &all, sizeof(all));
}

void origin_add_input(struct origin *origin, int type, struct span bytes)
{
    struct input input = {.type = type};

    buffer_append_span(&input.bytes, bytes);
    if (input.bytes.failed || !array_push(&origin->inputs, input)) {
        buffer_free(&input.bytes);
        origin->incomplete = true;
    }
}

void origin_free(struct origin *origin)
{
    for (size_t i = 0; i < origin->inputs.count; i++)
        buffer_free(&origin->inputs.items[i].bytes);
    free(origin->inputs.items);
    buffer_free(&origin->source_name);
    buffer_free(&origin->source);
    *origin = (struct origin){0};
}

/* An image is loaded by a pointer alone, so padding after it must not count. */
static uint64_t key_of(struct span image)
{
    if (span_starts_with(image, ELFMAG))
        elf_measure(image.data, &image, &(struct fault){0});
    else if (image.size)
        image.size = strnlen((const char *)image.data, image.size);
    return hash_bytes(0, image);
}

static struct origin *find_finished(uint64_t key)
{
    struct table_search search = table_search(&all.by_image, key);
    uint32_t at;

    while (table_next(&search, &at))
        if (all.finished.items[at].key == key)
            return all.finished.items[at].origin;
    return NULL;
}

void origins_remember(struct span image, const struct origin *origin)
{
    struct entry entry = {key_of(image), calloc(1, sizeof(*origin))};
    bool kept;

    if (!entry.origin)
        return;
    for (size_t i = 0; i < origin->inputs.count; i++)
        origin_add_input(entry.origin, origin->inputs.items[i].type,
                         buffer_span(&origin->inputs.items[i].bytes));
    buffer_append_span(&entry.origin->source_name, buffer_span(&origin->source_name));
    buffer_append_span(&entry.origin->source, buffer_span(&origin->source));

    lock();
    kept = !origin->incomplete && !entry.origin->incomplete && !find_finished(entry.key) &&
           array_reserve(&all.finished, 1) &&
           table_insert(&all.by_image, entry.key, all.finished.count) &&
           array_push(&all.finished, entry);
    process_unlock(&guard);
    if (!kept) {
        origin_free(entry.origin);
        free(entry.origin);
    }
}

const struct origin *origins_find(struct span image)
{
    uint64_t key = key_of(image);
    const struct origin *origin;

    lock();
    origin = find_finished(key);
    process_unlock(&guard);
    return origin;
}

static struct entry *find_pending(const void *handle)
{
    for (size_t i = 0; i < all.pending.count; i++)
        if (all.pending.items[i].key == (uintptr_t)handle)
            return &all.pending.items[i];
    return NULL;
}

struct origin *origins_pending(const void *handle)
{
    struct origin *origin;
    struct entry *entry;

    lock();
    entry = find_pending(handle);
    origin = entry ? entry->origin : calloc(1, sizeof(*origin));
    if (!entry && origin && !array_push(&all.pending, (struct entry){(uintptr_t)handle, origin})) {
        free(origin);
        origin = NULL;
    }
    process_unlock(&guard);
    return origin;
}

void origins_drop_pending(const void *handle)
{
    struct entry *entry;

    lock();
    entry = find_pending(handle);
    if (entry) {
        origin_free(entry->origin);
        free(entry->origin);
        *entry = all.pending.items[--all.pending.count];
    }
    process_unlock(&guard);
}

bool origins_claim_name(struct span name, uint64_t hash)
{
    bool claimed;
    long at;

    lock();
    at = array_reserve(&all.name_hashes, 1) ? set_add(&all.names, name) : -1;
    if (at >= 0 && (size_t)at == all.name_hashes.count)
        all.name_hashes.items[all.name_hashes.count++] = hash;
    claimed = at >= 0 && all.name_hashes.items[at] == hash;
    process_unlock(&guard);
    return claimed;
}
