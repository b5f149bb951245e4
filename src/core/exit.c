#include "core/exit.h"

#include <stdlib.h>

#include "base/clock.h"
#include "core/config.h"
#include "core/ending.h"
#include "core/hook.h"
#include "core/inventory.h"
#include "core/loads.h"
#include "core/save.h"
#include "core/status.h"

#define SNAPSHOT_TIMEOUT_NS (5 * NS_PER_SECOND)

/* A snapshot that is under way must not meet a runtime that is shutting down. No new one starts. */
static void wait_for_snapshot(struct state *state)
{
    struct timespec deadline =
        clock_timespec(clock_wall_ns() + config_get()->wait_ns + SNAPSHOT_TIMEOUT_NS);

    if (!pthread_mutex_timedlock(&state->collecting, &deadline))
        pthread_mutex_unlock(&state->collecting);
}

static void collect_at_exit(void)
{
    struct state *state = state_peek();
    struct hook_frame frame;
    bool again;

    /* A forked child inherits the handler, but not the counts. */
    if (!state || !hook_enter(&frame))
        return;
    again = atomic_exchange(&state->exiting, true);
    if (!again)
        wait_for_snapshot(state);
    backend_collect_all(state, true);
    if (state->instrumented)
        inventory_add_binaries();
    ending_note_saved(state, save_totals(state, false));

    pthread_mutex_lock(&state->lock);
    if (!again)
        loads_explain_if_empty(state);
    pthread_mutex_unlock(&state->lock);
    hook_leave(&frame);
    state->exited = true;
    ending_raise_caught();
}

void exit_watch(struct backend *backend)
{
    if (backend_add(state_get(), backend) && !backend->shares_counts)
        ending_catch_for_rescue();
    if (atexit(collect_at_exit) || at_quick_exit(collect_at_exit))
        status_note_partial("cannot arrange to collect counts at exit");
}
