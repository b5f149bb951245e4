/* Writing the totals, and the last collection. */
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "core/config.h"
#include "core/state.h"

bool core_exiting(void)
{
    return state_get()->exiting;
}

uint64_t core_deadline(void)
{
    return clock_steady_ns() + (state_get()->gave_up_waiting ? 0 : config_get()->wait_ns);
}

void core_flush(void)
{
    struct state *state = state_get();
    struct fault failure = {0};

    pthread_mutex_lock(&state->lock);
    for (struct output *output = state->outputs; output; output = output->next) {
        struct fault fault = {0};

        if (!output->changed && !output_was_overwritten(output))
            continue;
        if (output_write(output, state->unfinished, &fault)) {
            failure = fault;
        } else if (output->path.size) {
            log_detail("wrote %s (%zu functions)", buffer_string(&output->path),
                       output->total.records.count);
            state_report("wrote", buffer_string(&output->path));
        }
    }
    pthread_mutex_unlock(&state->lock);
    if (failure.text[0])
        state_warn_partial(state, failure.text);
}

static void explain_if_empty(struct state *state)
{
    if (state->outputs || state->explained)
        return;
    if (state->instrumented)
        log_warning("no profile: device code with counters was loaded, but never onto a device");
    else if (state->uninstrumented && config_get()->instrument)
        log_warning("no profile: the filters left out all device code, such as that of %s; "
                    "choose it with: gpuprof-exec --instrument --libraries '*' COMMAND",
                    buffer_string(&state->first_uninstrumented));
    else if (state->uninstrumented)
        log_warning("no profile: the device code of %s has no counters; rebuild it with "
                    "'gpuprof-cc clang++ -fprofile-instr-generate -fcoverage-mapping', or on "
                    "NVIDIA run 'gpuprof-exec --instrument COMMAND'",
                    buffer_string(&state->first_uninstrumented));
}

static struct backend *first_backend(struct state *state)
{
    struct backend *first;

    pthread_mutex_lock(&state->lock);
    first = state->backends;
    pthread_mutex_unlock(&state->lock);
    return first;
}

static void collect_at_exit(void)
{
    struct state *state = state_peek();
    struct hook_frame frame;
    char pid[24];
    bool again;

    /* A forked child inherits the handler, but not the counts. */
    if (!state || !core_enter(&frame))
        return;
    again = atomic_exchange(&state->exiting, true);
    for (struct backend *backend = first_backend(state); backend; backend = backend->next) {
        backend->collect(true);
        if (!again && backend->explain)
            backend->explain();
    }
    core_flush();

    pthread_mutex_lock(&state->lock);
    if (!again) {
        explain_if_empty(state);
        snprintf(pid, sizeof(pid), "%ld", (long)state->pid);
        if (state->instrumented)
            state_report("end", pid);
    }
    pthread_mutex_unlock(&state->lock);
    core_leave(&frame);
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
    if (atexit(collect_at_exit) || at_quick_exit(collect_at_exit))
        core_note_partial("cannot arrange to collect counts at exit");
}
