/* Writing the totals, and the last collection. */
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "core/config.h"
#include "core/supervisor.h"

#define SNAPSHOT_PATIENCE_NS (5 * NS_PER_SECOND)

bool core_exiting(void)
{
    return state_get()->exiting;
}

uint64_t core_deadline(void)
{
    return clock_steady_ns() + (state_get()->gave_up_waiting ? 0 : config_get()->wait_ns);
}

bool state_write(struct state *state, bool midway)
{
    struct fault failure = {0};

    pthread_mutex_lock(&state->lock);
    for (struct output *output = state->outputs; output; output = output->next) {
        bool unfinished =
            state->unfinished || state->unread || (midway && state->region != REGION_CLOSED);
        struct fault fault = {0};

        if (!output->changed && output->marked == unfinished && !output_was_overwritten(output))
            continue;
        if (output_write(output, unfinished, &fault)) {
            failure = fault;
        } else if (output->path.size) {
            log_detail("wrote %s (%zu functions)", buffer_string(&output->path),
                       output->total.records.count);
            state_report("wrote", buffer_string(&output->path));
        }
        if (output->store.announce)
            supervisor_tell(state, RESCUE_DRAFT_CLOSED);
    }
    pthread_mutex_unlock(&state->lock);
    if (failure.text[0])
        state_warn_partial(state, failure.text);
    return !failure.text[0];
}

void core_flush(void)
{
    state_write(state_get(), false);
}

void core_note_unread(void)
{
    state_get()->unread = true;
}

static void explain_if_empty(struct state *state)
{
    if (state->outputs || state->explained)
        return;
    if (state->instrumented)
        log_warning("no profile: device code with counters was loaded, but never onto a device");
    else if (state->uninstrumented && config_get()->instrument)
        log_warning("no profile: the filters left out the device code of %s, or it is not for a "
                    "device that runs PTX; to choose all: gpuprof-exec --instrument --libraries "
                    "'*' COMMAND",
                    buffer_string(&state->first_uninstrumented));
    else if (state->uninstrumented)
        log_warning("no profile: the device code of %s has no counters; rebuild it with "
                    "'gpuprof-cc clang++ -fprofile-instr-generate -fcoverage-mapping', or if "
                    "it has PTX, run 'gpuprof-exec --instrument COMMAND'",
                    buffer_string(&state->first_uninstrumented));
}

struct backend *state_backends(struct state *state)
{
    struct backend *first;

    pthread_mutex_lock(&state->lock);
    first = state->backends;
    pthread_mutex_unlock(&state->lock);
    return first;
}

/* A snapshot that is under way must not meet a runtime that is shutting down. No new one starts. */
static void wait_for_snapshot(struct state *state)
{
    struct timespec deadline =
        clock_timespec(clock_wall_ns() + config_get()->wait_ns + SNAPSHOT_PATIENCE_NS);

    if (!pthread_mutex_timedlock(&state->collecting, &deadline))
        pthread_mutex_unlock(&state->collecting);
}

static void collect_at_exit(void)
{
    struct state *state = state_peek();
    struct hook_frame frame;
    char pid[24];
    bool again, stored;

    /* A forked child inherits the handler, but not the counts. */
    if (!state || !core_enter(&frame))
        return;
    again = atomic_exchange(&state->exiting, true);
    if (!again)
        wait_for_snapshot(state);
    for (struct backend *backend = state_backends(state); backend; backend = backend->next) {
        backend->collect(true);
        if (!again && backend->explain)
            backend->explain();
    }
    stored = state_write(state, false);

    pthread_mutex_lock(&state->lock);
    if (stored && !state->unfinished && !state->unread)
        supervisor_tell(state, RESCUE_END);
    if (!again) {
        explain_if_empty(state);
        snprintf(pid, sizeof(pid), "%ld", (long)state->pid);
        if (state->instrumented)
            state_report("end", pid);
    }
    pthread_mutex_unlock(&state->lock);
    core_leave(&frame);
    state->exited = true;
    watcher_honour_signal();
}

void core_watch_exit(struct backend *backend)
{
    struct state *state = state_get();
    struct backend *known;

    pthread_mutex_lock(&state->lock);
    for (known = state->backends; known && known != backend;)
        known = known->next;
    if (!known) {
        backend->next = state->backends;
        state->backends = backend;
    }
    pthread_mutex_unlock(&state->lock);
    if (!known && !backend->shares_counts)
        core_catch_signals();
    if (atexit(collect_at_exit) || at_quick_exit(collect_at_exit))
        core_note_partial("cannot arrange to collect counts at exit");
}
