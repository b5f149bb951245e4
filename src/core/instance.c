#include "core/instance.h"

#include <errno.h>
#include <stdlib.h>

#include "core/read.h"
#include "core/rescue_client.h"
#include "core/status.h"

struct instance {
    const char *triple;
    const struct survey *survey;
    atomic_uint_fast64_t reads_started;

    /* Under the state's lock. */
    uint64_t latest_read;
    struct reading latest; /* Already in the totals. */

    char name[];
};

struct instance *instance_new(const char *triple, const char *name, const struct survey *survey)
{
    struct instance *instance = calloc(1, sizeof(*instance) + strlen(name) + 1);

    if (!instance) {
        status_skip(name, "out of memory");
        return NULL;
    }
    instance->triple = triple;
    instance->survey = survey;
    memcpy(instance->name, name, strlen(name) + 1);
    return instance;
}

void instance_free(struct instance *instance)
{
    if (instance)
        reading_free(&instance->latest);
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

/* Adds what is new in each part to the totals, then swaps the part with the one in `latest`. */
static int add_difference(struct state *state, struct instance *instance, struct reading *fresh)
{
    if (!instance->latest.parts.count && !array_reset(&instance->latest.parts, fresh->parts.count))
        return -ENOMEM;
    if (instance->latest.parts.count != fresh->parts.count)
        return -EPROTO;

    for (size_t i = 0; i < fresh->parts.count; i++) {
        struct reading_part *part = &fresh->parts.items[i];
        struct reading_part earlier = instance->latest.parts.items[i];
        int error;

        if (same_counts(&part->profile, &earlier.profile))
            continue;
        profile_subtract(&part->profile, &earlier.profile);
        error = state->pauses ? 0
                              : totals_add(&state->totals, instance->triple,
                                           buffer_string(&part->file_name), &part->profile);
        if (error)
            return error;
        profile_restore(&part->profile, &earlier.profile);
        instance->latest.parts.items[i] = *part;
        *part = earlier;
    }
    return 0;
}

/* A reset subtracts earlier counts, but MC/DC bits cannot be subtracted: they are cleared. */
static int clear_bitmaps(struct reading *fresh, const struct device *device, struct fault *fault)
{
    for (size_t i = 0; device->clear && i < fresh->parts.count; i++) {
        struct reading_part *part = &fresh->parts.items[i];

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

int instance_read(struct instance *instance, const struct device *device)
{
    uint64_t read = ++instance->reads_started;
    struct state *state = state_get();
    struct reading fresh = {0};
    struct fault fault = {0};
    bool read_before;
    int error = read_image(&fresh, instance->survey, device, &fault);

    if (!error && state->clearing)
        error = clear_bitmaps(&fresh, device, &fault);
    pthread_mutex_lock(&state->lock);
    read_before = instance->latest_read;
    /* A read that began later and has ended saw all that this one did. */
    if (!error && read > instance->latest_read) {
        error = add_difference(state, instance, &fresh);
        instance->latest_read = read;
    }
    for (struct totals *totals = state->totals; totals; totals = totals->next)
        if (state->region == DUMP_REGION_CLOSED && totals->changed)
            totals_rewind(totals);
    pthread_mutex_unlock(&state->lock);
    reading_free(&fresh);

    if (!error || error == -ENODEV || (error == -ESHUTDOWN && read_before && state->exiting))
        return error;
    status_skip(instance->name, fault_text(&fault, error));
    if (read_before && state->exiting) /* The totals hold an earlier state of it. */
        status_note_unread();
    return error;
}

int instance_share(struct instance *instance, const struct shared_counts *shared,
                   struct fault *fault)
{
    const struct profile *counts = &instance->latest.parts.items[0].profile;
    struct state *state = state_get();
    struct totals *totals;
    int error;

    pthread_mutex_lock(&state->lock);
    error = totals_locate(state->totals, instance->triple, counts->version, &totals);
    if (!error)
        error = rescue_client_add_area(state, totals, counts, shared, fault);
    pthread_mutex_unlock(&state->lock);
    return error == -ENOENT ? 0 : error;
}
