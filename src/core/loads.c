#include "core/loads.h"

#include <stdio.h>

#include "base/log.h"
#include "core/config.h"
#include "core/inventory.h"
#include "core/record.h"
#include "core/snapshot_thread.h"
#include "core/status.h"

static void set_owing(struct state *state, bool owing)
{
    char pid[24];

    pthread_mutex_lock(&state->lock);
    if (state->instrumented && state->owing != owing) {
        state->owing = owing;
        snprintf(pid, sizeof(pid), "%ld", (long)state->pid);
        status_report(owing ? "begin" : "end", pid);
        record_update(state);
    }
    pthread_mutex_unlock(&state->lock);
}

void loads_note_saved(struct state *state)
{
    set_owing(state, false);
}

void loads_note_unsaved(struct state *state)
{
    set_owing(state, true);
}

void loads_note_instrumented(const char *name)
{
    struct state *state = state_get();
    bool first;

    log_detail("%s: has counters", name);
    pthread_mutex_lock(&state->lock);
    first = !state->instrumented;
    state->instrumented = true;
    pthread_mutex_unlock(&state->lock);
    if (first)
        loads_note_unsaved(state);
    inventory_add_binaries();
    if (config_get()->interval_ns)
        snapshot_thread_start();
}

void loads_note_uninstrumented(const char *name, const char *advice, bool is_vendors)
{
    struct state *state = state_get();
    struct buffer *said = is_vendors ? &state->vendors_code : &state->no_counters;

    log_detail("%s: no counters", name);
    pthread_mutex_lock(&state->lock);
    if (!said->size)
        buffer_printf(said, "the device code of %s %s", name, advice);
    pthread_mutex_unlock(&state->lock);
}

void loads_note_runtime_code(void)
{
    struct state *state = state_get();

    pthread_mutex_lock(&state->lock);
    state->runtime_started = true;
    pthread_mutex_unlock(&state->lock);
}

void loads_note_uncounted(const char *image, const struct set *functions)
{
    struct buffer name = {0};
    size_t others = functions->members.count - 1;

    if (!functions->members.count)
        return;
    buffer_printf(&name, "%.200s", set_string(functions, 0));
    if (others)
        buffer_printf(&name, " and %zu other function%s", others, plural(others));
    buffer_printf(&name, " of %s", image);
    status_skip(buffer_string(&name),
                "counters would cost stack or registers that the program may need; if its stack "
                "has room, build or instrument with GPUPROF_STACK_MAY_GROW=1");
    buffer_free(&name);
}

void loads_explain_if_empty(const struct state *state)
{
    const struct buffer *advice =
        state->no_counters.size ? &state->no_counters : &state->vendors_code;

    if (state->totals || state->explained)
        return;
    if (state->instrumented)
        log_warning("no profile: device code with counters was loaded, but gpuprof never saw it on "
                    "a device");
    else if (advice->size)
        log_warning("no profile: %s", buffer_string(advice));
    else if (state->runtime_started)
        log_warning(
            "no profile: the program launched no kernel, so its device code was never loaded");
}
