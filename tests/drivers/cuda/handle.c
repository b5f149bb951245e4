/* The driver's live objects. A stale handle is refused, never followed. */
#include <stdlib.h>

#include "tests/drivers/cuda/driver.h"

static ARRAY(struct handle *) live;

void *handle_new(enum handle_kind kind, size_t size, void *owner, void (*release)(void *object))
{
    struct handle *handle = calloc(1, size);

    sim_must(handle && array_push(&live, handle));
    *handle = (struct handle){kind, owner, release};
    return handle;
}

void *handle_find(enum handle_kind kind, bool (*matches)(void *object, const void *key),
                  const void *key)
{
    for (size_t i = 0; i < live.count; i++) {
        if (live.items[i]->kind == kind && matches(live.items[i], key))
            return live.items[i];
    }
    return NULL;
}

static bool is_same(void *object, const void *key)
{
    return object == key;
}

bool handle_is(const void *object, enum handle_kind kind)
{
    return handle_find(kind, is_same, object);
}

void handle_free_owned(const void *owner)
{
    for (size_t i = 0; i < live.count;) {
        if (live.items[i]->owner == owner) {
            handle_free(live.items[i]);
            i = 0;
        } else {
            i++;
        }
    }
}

void handle_free(void *object)
{
    struct handle *handle = object;

    for (size_t i = 0; i < live.count; i++) {
        if (live.items[i] == handle)
            live.items[i] = live.items[--live.count];
    }
    handle_free_owned(handle);
    if (handle->release)
        handle->release(handle);
    free(handle);
}
