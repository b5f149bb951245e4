#include "core/inventory.h"

#include <link.h>
#include <stdlib.h>

#include "image/host_file.h"
#include "profile/inventory.h"

struct listing {
    struct state *state;
    struct set names;
};

void inventory_add(struct buffer *entry)
{
    struct state *state = state_get();
    struct buffer blob = {0};

    names_append_blob(&blob, buffer_span(entry));
    pthread_mutex_lock(&state->lock);
    if (!entry->failed && !blob.failed)
        set_add(&state->inventory, buffer_span(&blob));
    pthread_mutex_unlock(&state->lock);
    buffer_free(&blob);
    buffer_free(entry);
}

/* gpuprof-cc leaves its own symbols in AMD code, and a function of its device library in the CPU's.
 */
void inventory_add_image(struct span bytes)
{
    struct buffer entry = {0};

    if (!span_contains(bytes, "__omp_offloading_") || span_contains(bytes, "__gpuprof_names_") ||
        span_contains(bytes, "__llvm_profile_instrument_memop"))
        return;
    buffer_append_string(&entry, INVENTORY_STOCK_OPENMP);
    inventory_add(&entry);
}

static int list_object(struct dl_phdr_info *object, size_t size, void *context)
{
    struct listing *listing = context;

    (void)size;
    if (!listing->names.members.count &&
        atomic_exchange(&listing->state->objects_listed, object->dlpi_adds) == object->dlpi_adds)
        return 1;
    set_add(&listing->names, span_of_string(object->dlpi_name));
    return 0;
}

/* The program's name is empty. */
static void add_binary(const char *name)
{
    char *path = realpath(*name ? name : "/proc/self/exe", NULL);
    struct buffer entry = {0};
    struct span bytes = {0};
    uint64_t identity;

    if (path && !filters_call_installed(path) && filters_want_library(&(struct filters){0}, path) &&
        !file_map(path, &bytes) && host_file_identify(bytes, &identity)) {
        inventory_name_binary(identity, path, &entry);
        inventory_add(&entry);
    }
    file_unmap(bytes);
    free(path);
}

void inventory_add_binaries(void)
{
    struct listing listing = {.state = state_get()};
    struct state *state = listing.state;

    dl_iterate_phdr(list_object, &listing);
    for (size_t i = 0; i < listing.names.members.count; i++) {
        bool is_new;

        pthread_mutex_lock(&state->lock);
        is_new = set_find(&state->objects, listing.names.members.items[i]) < 0 &&
                 set_add(&state->objects, listing.names.members.items[i]) >= 0;
        pthread_mutex_unlock(&state->lock);
        if (is_new && !filters_call_installed(set_string(&listing.names, i)))
            add_binary(set_string(&listing.names, i));
    }
    set_free(&listing.names);
}

void inventory_copy_to(const struct state *state, struct totals *totals)
{
    size_t before = totals->counts.names.members.count;

    if (totals->counts.covfun.members.count)
        set_add_all(&totals->counts.names, &state->inventory);
    totals->changed |= totals->counts.names.members.count > before;
}
