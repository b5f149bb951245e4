#include "core/dump.h"

#include "core/backend.h"
#include "core/rescue_client.h"
#include "core/save.h"
#include "core/status.h"
#include "core/totals.h"

/* False once the process is exiting, since the runtimes are then shutting down. */
static bool begin(struct state *state)
{
    pthread_mutex_lock(&state->collecting);
    if (!state->exiting)
        return true;
    pthread_mutex_unlock(&state->collecting);
    return false;
}

void dump_snapshot(void)
{
    struct state *state = state_get();

    if (!begin(state))
        return;
    backend_collect_all(state, false);
    save_totals(state, true);
    pthread_mutex_unlock(&state->collecting);
}

bool dump_in_a_hurry(void)
{
    struct state *state = state_get();
    bool stored;

    if (!begin(state))
        return false;
    state->in_a_hurry = true;
    backend_collect_all(state, true);
    state->in_a_hurry = false;
    stored = save_totals(state, false);
    pthread_mutex_unlock(&state->collecting);
    return stored;
}

static void enter_region(struct state *state, enum dump_region region)
{
    pthread_mutex_lock(&state->lock);
    state->region = region;
    rescue_client_tell(state, region == DUMP_REGION_CLOSED ? RESCUE_PAUSE : RESCUE_RESUME);
    pthread_mutex_unlock(&state->lock);
}

bool dump_reset(void)
{
    struct state *state = state_get();
    bool stored = false, done = true;

    if (!begin(state))
        return true;
    state->clearing = true;
    backend_collect_all(state, true);
    state->clearing = false;

    pthread_mutex_lock(&state->lock);
    for (struct totals *totals = state->totals; totals; totals = totals->next) {
        totals_rewind(totals);
        stored |= totals->path.size > 0;
    }
    pthread_mutex_unlock(&state->lock);
    /* A file, or the supervisor, may have some of what has just been discarded. */
    if (stored)
        done = save_totals(state, false);
    enter_region(state, DUMP_REGION_OPEN);
    pthread_mutex_unlock(&state->collecting);
    return done;
}

bool dump_save(void)
{
    struct state *state = state_get();
    bool kept = true, done;

    if (!begin(state))
        return save_totals(state, false);
    backend_collect_all(state, true);

    pthread_mutex_lock(&state->lock);
    for (struct totals *totals = state->totals; totals; totals = totals->next)
        kept &= totals_keep(totals);
    pthread_mutex_unlock(&state->lock);
    if (!kept)
        status_warn(state, "out of memory in gpuprof_dump()");
    done = save_totals(state, false) && kept;
    if (done && state->region == DUMP_REGION_OPEN)
        enter_region(state, DUMP_REGION_CLOSED);
    pthread_mutex_unlock(&state->collecting);
    return done;
}

void dump_pause(int change)
{
    struct state *state = state_get();

    if (!begin(state))
        return;
    backend_collect_all(state, true);
    state->pauses += change;
    pthread_mutex_unlock(&state->collecting);
}
