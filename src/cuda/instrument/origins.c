#include "cuda/instrument/origins.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/draft.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/limits.h"
#include "base/once.h"
#include "base/set.h"
#include "core/config.h"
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

/* A cubin or PTX is loaded by a pointer alone, so padding after it must not count. */
static uint64_t key_of(struct span image)
{
    if (span_starts_with(image, ELFMAG))
        elf_measure(image.data, &image, &(struct fault){0});
    else if (image.size && !span_starts_with(image, LTO_IR_MAGIC))
        image = span_until_nul(image);
    return hash_bytes(0, image);
}

/* Gives the memory that the copy takes. */
static size_t copy_origin(struct origin *to, const struct origin *from)
{
    size_t size = sizeof(*to);

    origin_copy_settings(to, from);
    for (size_t i = 0; i < from->inputs.count; i++) {
        const struct input *input = &from->inputs.items[i];

        origin_copy_input(to, input);
        size += sizeof(*input) + input->bytes.size + input->sources.size;
    }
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

/* The file has the ptxas options and the PTX, each with a NUL, and then the sources. */
static bool name_stored(uint64_t key, struct buffer *path)
{
    const char *folder = config_get()->cache_folder;

    if (folder)
        buffer_printf(path, "%s/nvrtc/%016" PRIx64, folder, key);
    return folder && !path->failed;
}

void origins_store(struct span image, const struct origin *origin)
{
    const struct input *input = &origin->inputs.items[0];
    struct buffer path = {0}, contents = {0};

    if (name_stored(key_of(image), &path) && !origin->incomplete) {
        buffer_printf(&contents, "%s%c%s%c", buffer_string(&input->ptxas_options), 0,
                      buffer_string(&input->bytes), 0);
        buffer_append_span(&contents, buffer_span(&input->sources));
        if (!contents.failed && !file_make_parents(buffer_string(&path)))
            draft_replace_file(buffer_string(&path), buffer_span(&contents), DRAFT_PRIVATE);
    }
    buffer_free(&path);
    buffer_free(&contents);
}

static bool find_stored(uint64_t key, struct origin *found)
{
    struct buffer path = {0}, contents = {0};

    if (name_stored(key, &path) && !file_read(buffer_string(&path), &contents)) {
        struct span options = span_of_string(buffer_string(&contents));
        struct span rest = span_skip(buffer_span(&contents), options.size + 1);
        struct span ptx = rest.size ? span_of_string((const char *)rest.data) : rest;
        struct input *input =
            ptx.size ? origin_add_input(found, CU_JIT_INPUT_PTX, ptx, options, NULL) : NULL;

        if (input)
            buffer_append_span(&input->sources, span_skip(rest, ptx.size + 1));
    }
    buffer_free(&path);
    buffer_free(&contents);
    return found->inputs.count;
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
    return origin || find_stored(key, found);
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

bool origins_claim_name(struct span name, uint64_t hash, void *unused)
{
    bool claimed;
    long at;

    (void)unused;
    lock();
    at = array_reserve(&all.name_hashes, 1) ? set_add(&all.names, name) : -1;
    if (at >= 0 && (size_t)at == all.name_hashes.count)
        all.name_hashes.items[all.name_hashes.count++] = hash;
    claimed = at >= 0 && all.name_hashes.items[at] == hash;
    process_unlock(&guard);
    return claimed;
}
