/* Collecting while the program runs: snapshots, and the regions of gpuprof.h. */
#include "core/supervisor.h"

static void collect(struct state *state, bool wait)
{
    for (struct backend *backend = state_backends(state); backend; backend = backend->next)
        backend->collect(wait);
}

/* False once the process is exiting, since the runtimes are then shutting down. */
static bool begin(struct state *state)
{
    pthread_mutex_lock(&state->collecting);
    if (!state->exiting)
        return true;
    pthread_mutex_unlock(&state->collecting);
    return false;
}

void state_snapshot(struct state *state)
{
    if (!begin(state))
        return;
    collect(state, false);
    state_write(state, true);
    pthread_mutex_unlock(&state->collecting);
}

static void enter_region(struct state *state, enum region region)
{
    pthread_mutex_lock(&state->lock);
    state->region = region;
    supervisor_tell(state, region == REGION_CLOSED ? RESCUE_PAUSE : RESCUE_RESUME);
    pthread_mutex_unlock(&state->lock);
}

bool core_reset(void)
{
    struct state *state = state_get();
    bool stored = false, done = true;

    if (!begin(state))
        return true;
    state->clearing = true;
    collect(state, true);
    state->clearing = false;

    pthread_mutex_lock(&state->lock);
    for (struct output *output = state->outputs; output; output = output->next) {
        output_rewind(output);
        stored |= output->path.size > 0;
    }
    pthread_mutex_unlock(&state->lock);
    /* A file, or the supervisor, may have some of what has just been discarded. */
    if (stored)
        done = state_write(state, false);
    enter_region(state, REGION_OPEN);
    pthread_mutex_unlock(&state->collecting);
    return done;
}

bool core_dump(void)
{
    struct state *state = state_get();
    bool kept = true, done;

    if (!begin(state))
        return state_write(state, false);
    collect(state, true);

    pthread_mutex_lock(&state->lock);
    for (struct output *output = state->outputs; output; output = output->next)
        kept &= output_keep(output);
    pthread_mutex_unlock(&state->lock);
    if (!kept)
        state_warn_partial(state, "out of memory in gpuprof_dump()");
    done = state_write(state, false) && kept;
    if (done && state->region == REGION_OPEN)
        enter_region(state, REGION_CLOSED);
    pthread_mutex_unlock(&state->collecting);
    return done;
}
