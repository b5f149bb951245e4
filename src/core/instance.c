/* The counters of one loaded image: each read adds what is new to the process's totals. */
#include <errno.h>
#include <stdlib.h>

#include "core/snapshot.h"
#include "core/supervisor.h"

struct instance {
    const char *triple;
    const struct survey *survey;
    atomic_uint_fast64_t reads_started;

    /* Under the state's lock. */
    uint64_t latest_read;
    struct snapshot latest; /* Already in the totals. */

    char name[];
};

struct instance *core_instance_new(const char *triple, const char *name,
                                   const struct survey *survey)
{
    struct instance *instance = calloc(1, sizeof(*instance) + strlen(name) + 1);

    if (!instance) {
        core_skip(name, "out of memory");
        return NULL;
    }
    instance->triple = triple;
    instance->survey = survey;
    memcpy(instance->name, name, strlen(name) + 1);
    return instance;
}

void core_instance_free(struct instance *instance)
{
    if (instance)
        snapshot_free(&instance->latest);
    free(instance);
}

static bool same_counts(const struct profile *a, const struct profile *b)
{
    return a->version == b->version &&
           span_equal(span_of(a->counters.items, a->counters.count * sizeof(uint64_t)),
                      span_of(b->counters.items, b->counters.count * sizeof(uint64_t))) &&
           span_equal(span_of(a->bitmap.items, a->bitmap.count),
                      span_of(b->bitmap.items, b->bitmap.count));
}

/* Each part that is added trades places with its earlier self. */
static int add_news(struct state *state, struct instance *instance, struct snapshot *fresh)
{
    if (!instance->latest.parts.count && !array_reset(&instance->latest.parts, fresh->parts.count))
        return -ENOMEM;
    if (instance->latest.parts.count != fresh->parts.count)
        return -EPROTO;

    for (size_t i = 0; i < fresh->parts.count; i++) {
        struct snapshot_part *part = &fresh->parts.items[i];
        struct snapshot_part earlier = instance->latest.parts.items[i];
        int error;

        if (same_counts(&part->profile, &earlier.profile))
            continue;
        profile_subtract(&part->profile, &earlier.profile);
        error = output_add(&state->outputs, instance->triple, buffer_string(&part->file_name),
                           &part->profile);
        if (error)
            return error;
        profile_restore(&part->profile, &earlier.profile);
        instance->latest.parts.items[i] = *part;
        *part = earlier;
    }
    return 0;
}

/* Counters are reset by subtraction, but a bit that stayed set could never be seen again. */
static int clear_bitmaps(struct snapshot *fresh, const struct device *device, struct fault *fault)
{
    for (size_t i = 0; device->clear && i < fresh->parts.count; i++) {
        struct snapshot_part *part = &fresh->parts.items[i];

        for (size_t j = 0; j < part->bitmaps.count; j++) {
            int error = device->clear(device, part->bitmaps.items[j], fault);

            if (error)
                return error;
        }
        for (size_t j = 0; j < part->profile.bitmap.count; j++)
            part->profile.bitmap.items[j] = 0;
    }
    return 0;
}

int core_read(struct instance *instance, const struct device *device)
{
    uint64_t read = ++instance->reads_started;
    struct state *state = state_get();
    struct snapshot fresh = {0};
    struct fault fault = {0};
    bool read_before;
    int error = snapshot_read(&fresh, instance->survey, device, &fault);

    if (!error && state->clearing)
        error = clear_bitmaps(&fresh, device, &fault);
    pthread_mutex_lock(&state->lock);
    read_before = instance->latest_read;
    /* A read that began later and has ended saw all that this one did. */
    if (!error && read > instance->latest_read) {
        error = add_news(state, instance, &fresh);
        instance->latest_read = read;
    }
    for (struct output *output = state->outputs; output; output = output->next)
        if (state->region == REGION_CLOSED && output->changed)
            output_rewind(output);
    pthread_mutex_unlock(&state->lock);
    snapshot_free(&fresh);

    if (!error || error == -ENODEV || (error == -ESHUTDOWN && read_before && state->exiting))
        return error;
    core_skip(instance->name, fault_text(&fault, error));
    if (read_before && state->exiting) /* The totals hold an earlier state of it. */
        core_note_unread();
    return error;
}

int core_share(struct instance *instance, const struct shared_counts *shared, struct fault *fault)
{
    const struct profile *counts = &instance->latest.parts.items[0].profile;
    struct state *state = state_get();
    struct output *output;
    int error;

    pthread_mutex_lock(&state->lock);
    error = output_locate(state->outputs, instance->triple, counts->version, &output);
    if (!error)
        error = supervisor_add_slot(state, output, counts, shared, fault);
    pthread_mutex_unlock(&state->lock);
    return error == -ENOENT ? 0 : error;
}
