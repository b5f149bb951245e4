#include "core/record.h"

#include <errno.h>
#include <stdio.h>

#include "base/log.h"
#include "core/config.h"
#include "core/totals.h"

/* `text` holds the fact's text. */
static struct fact describe_process(const struct state *state, char *text, size_t size)
{
    struct fact fact = {.kind = FACT_SAVED, .pid = state->pid, .birth_ns = state->birth_ns};
    struct procfs_process self;

    if (state->owing || state->unread)
        fact.kind = state->owing ? FACT_UNSAVED : FACT_UNREAD;
    if (!procfs_read(PROCFS_SELF, &self))
        fact.identity = procfs_identity(&self);
    snprintf(text, size, "%s %.255s", config_get()->host, config_get()->program);
    fact.text = text;
    return fact;
}

/* Sets the store up for the name that the profile now has. -ENOENT if that is discarded. */
static int choose_name(struct state *state, const struct fact *process, bool *renamed)
{
    struct run_store *store = &state->record, fresh = {.run = config_get()->run};
    int error = totals_name(state->totals, &fresh.name, &fresh.accumulate);

    buffer_printf(&fresh.tag, "%s-%ld", config_get()->host, (long)state->pid);
    if (!error)
        error = buffer_status(&fresh.tag);
    *renamed = error != -ENOMEM && !span_equal(buffer_span(&fresh.name), buffer_span(&store->name));
    if (*renamed) {
        if (store->name.size)
            run_store_withdraw(store, process, &state->messages);
        run_store_free(store);
        *store = fresh;
    } else {
        run_store_free(&fresh);
    }
    return error == -ENOMEM && store->name.size ? 0 : error;
}

/* Where the record cannot be written, nor can the profile, and that has a message of its own. */
static void update(struct state *state, bool only_if_renamed)
{
    char text[2 * 256];
    struct fact process = describe_process(state, text, sizeof(text));
    bool renamed, has_facts = state->instrumented || state->unread;
    int error = choose_name(state, &process, &renamed);

    if (!error && (renamed || !only_if_renamed))
        error = run_store_update(&state->record, has_facts ? &process : NULL, &state->messages);
    if (error && error != -ENOENT)
        log_detail("cannot write the record of the run: %s", fault_text(&(struct fault){0}, error));
}

void record_add_message(struct state *state, enum fact_kind kind, const char *text)
{
    size_t known = state->messages.facts.count;

    run_record_add(&state->messages, &(struct fact){.kind = kind, .text = text});
    if (state->messages.facts.count > known)
        update(state, false);
}

void record_update(struct state *state)
{
    update(state, false);
}

void record_follow_profile(struct state *state)
{
    if (state->record.name.size && !config_get()->pattern)
        update(state, true);
}
