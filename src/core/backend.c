#include "core/backend.h"

bool backend_add(struct state *state, struct backend *backend)
{
    struct backend *known;

    pthread_mutex_lock(&state->lock);
    for (known = state->backends; known && known != backend;)
        known = known->next;
    if (!known) {
        backend->next = state->backends;
        state->backends = backend;
    }
    pthread_mutex_unlock(&state->lock);
    return !known;
}

/* The list only ever grows at its front, so it can be walked without the lock. */
void backend_collect_all(struct state *state, bool wait)
{
    struct backend *backend;

    pthread_mutex_lock(&state->lock);
    backend = state->backends;
    pthread_mutex_unlock(&state->lock);
    for (; backend; backend = backend->next)
        backend->collect(wait);
}
