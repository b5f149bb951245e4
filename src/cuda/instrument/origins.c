#include "cuda/instrument/origins.h"

#include <stdlib.h>

#include "base/hash.h"
#include "base/limits.h"
#include "base/once.h"
#include "base/set.h"
#include "image/elf.h"

/* A program nearly always loads what it has compiled at once, or never. */
#define MOST_REMEMBERED (64 * MIB)
#define FEWEST_REMEMBERED 8

struct entry {
    uint64_t key;
    struct origin *origin;
    size_t size;
};

static struct process_lock guard;
static struct {
    ARRAY(struct entry) finished, pending; /* The finished ones in the order of their last use. */
    size_t finished_size;
    struct set names;
    ARRAY(uint64_t) name_hashes;
} all;

static void lock(void)
{
    process_lock(&guard, &all, sizeof(all));
}

static void input_free(struct input *input)
{
    buffer_free(&input->bytes);
    buffer_free(&input->ptxas_options);
}

void origin_add_input(struct origin *origin, int type, struct span bytes, struct span ptxas_options,
                      const struct jit_options *options)
{
    struct input input = {.type = type, .options = options ? *options : (struct jit_options){0}};

    buffer_append_span(&input.bytes, bytes);
    buffer_append_span(&input.ptxas_options, ptxas_options);
    if (input.bytes.failed || input.ptxas_options.failed || !array_push(&origin->inputs, input)) {
        input_free(&input);
        origin->incomplete = true;
    }
}

void origin_copy_input(struct origin *origin, const struct input *input)
{
    origin_add_input(origin, input->type, buffer_span(&input->bytes),
                     buffer_span(&input->ptxas_options), &input->options);
}

void origin_free(struct origin *origin)
{
    for (size_t i = 0; i < origin->inputs.count; i++)
        input_free(&origin->inputs.items[i]);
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

/* Gives the memory that the copy takes. */
static size_t copy_origin(struct origin *to, const struct origin *from)
{
    size_t size = sizeof(*to) + from->source.size;

    to->options = from->options;
    to->incomplete = from->incomplete;
    for (size_t i = 0; i < from->inputs.count; i++) {
        origin_copy_input(to, &from->inputs.items[i]);
        size += sizeof(struct input) + from->inputs.items[i].bytes.size;
    }
    buffer_append_span(&to->source_name, buffer_span(&from->source_name));
    buffer_append_span(&to->source, buffer_span(&from->source));
    return size;
}

static void entry_free(struct entry *entry)
{
    origin_free(entry->origin);
    free(entry->origin);
}

static struct entry take_finished(size_t at)
{
    struct entry entry = all.finished.items[at];

    memmove(&all.finished.items[at], &all.finished.items[at + 1],
            (--all.finished.count - at) * sizeof(entry));
    all.finished_size -= entry.size;
    return entry;
}

/* Also makes it the most recently used. */
static const struct origin *find_finished(uint64_t key)
{
    for (size_t at = all.finished.count; at-- > 0;) {
        if (all.finished.items[at].key == key) {
            struct entry entry = take_finished(at);

            all.finished.items[all.finished.count++] = entry;
            all.finished_size += entry.size;
            return entry.origin;
        }
    }
    return NULL;
}

void origins_remember(struct span image, const struct origin *origin)
{
    struct entry entry = {key_of(image), calloc(1, sizeof(*origin)), 0};
    bool kept;

    if (!entry.origin)
        return;
    entry.size = copy_origin(entry.origin, origin);
    lock();
    kept =
        !entry.origin->incomplete && !find_finished(entry.key) && array_push(&all.finished, entry);
    all.finished_size += kept ? entry.size : 0;
    while (all.finished_size > MOST_REMEMBERED && all.finished.count > FEWEST_REMEMBERED)
        entry_free((struct entry[]){take_finished(0)});
    process_unlock(&guard);
    if (!kept)
        entry_free(&entry);
}

bool origins_find(struct span image, struct origin *found)
{
    uint64_t key = key_of(image);
    const struct origin *origin;

    lock();
    origin = find_finished(key);
    if (origin)
        copy_origin(found, origin);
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
    if (!entry && origin &&
        !array_push(&all.pending, (struct entry){(uintptr_t)handle, origin, 0})) {
        free(origin);
        origin = NULL;
    }
    process_unlock(&guard);
    return origin;
}

bool origins_is_pending(const void *handle)
{
    bool found;

    lock();
    found = find_pending(handle);
    process_unlock(&guard);
    return found;
}

void origins_drop_pending(const void *handle)
{
    struct entry *entry;

    lock();
    entry = find_pending(handle);
    if (entry) {
        entry_free(entry);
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
