/* What the supervisor knows of one process, and what it saves after that has died. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/log.h"
#include "cli/cli.h"
#include "cli/rescue.h"
#include "profile/pattern.h"
#include "profile/unit.h"

static void free_slot(struct held_slot *slot)
{
    buffer_free(&slot->path);
    buffer_free(&slot->plan);
    buffer_free(&slot->stored);
    buffer_free(&slot->promised);
    profile_free(&slot->counts);
}

static const struct held_slot *first_in_memory(const struct ward *ward, uint64_t memory)
{
    for (size_t i = 0; i < ward->slots.count; i++)
        if (ward->slots.items[i].about.place.memory == memory)
            return &ward->slots.items[i];
    return NULL;
}

static bool hear_slot(struct ward *ward, struct span body, int *fd)
{
    struct span about, path, unit, plan, name;
    struct held_slot slot = {0};
    const struct held_slot *neighbour;

    if (*fd < 0 || !span_take(&body, sizeof(slot.about), &about))
        return false;
    span_read(about, 0, &slot.about, sizeof(slot.about));
    if (slot.about.place.size > LIMIT_IMAGE_SIZE ||
        !span_take(&body, slot.about.path_size, &path) ||
        !span_take(&body, slot.about.unit_size, &unit) ||
        !span_take(&body, slot.about.plan_size, &plan) ||
        unit_decode(unit, &slot.counts, &name, &(struct fault){0})) {
        free_slot(&slot);
        return false;
    }
    buffer_append_span(&slot.path, path);
    buffer_append_span(&slot.plan, plan);
    neighbour = first_in_memory(ward, slot.about.place.memory);
    slot.memory = neighbour ? neighbour->memory : *fd;
    if (!neighbour)
        *fd = -1;
    cli_need(!slot.path.failed && !slot.plan.failed && array_push(&ward->slots, slot));
    return true;
}

/* A number comes again if the process never got our answer. It then uses only the later slot. */
static struct held_slot *find_slot(struct ward *ward, uint64_t number)
{
    for (size_t i = number + 1; i < ward->slots.count; i++)
        if (ward->slots.items[i].about.number == number)
            return &ward->slots.items[i];
    return number < ward->slots.count ? &ward->slots.items[number] : NULL;
}

static bool hear_draft(struct ward *ward, struct span body, int *fd)
{
    const uint8_t *end = body.size ? memchr(body.data, 0, body.size) : NULL;
    struct span number, counters;

    if (*fd < 0 || !end)
        return false;
    ward->draft.fd = *fd;
    *fd = -1;
    buffer_append(&ward->draft.name, body.data, end - body.data);
    cli_need(!ward->draft.name.failed);
    body = span_skip(body, end + 1 - body.data);
    while (span_take(&body, sizeof(uint64_t), &number)) {
        struct held_slot *slot = find_slot(ward, span_uint(number, 0, sizeof(uint64_t)));

        if (!slot || !span_take(&body, slot->counts.counters.count * sizeof(uint64_t), &counters))
            return false;
        buffer_append_span(&slot->promised, counters);
        cli_need(!slot->promised.failed);
    }
    return true;
}

static void close_draft(struct ward *ward)
{
    bool published = ward->draft.fd >= 0 && draft_was_published(&ward->draft);

    if (ward->draft.fd < 0)
        return;
    for (size_t i = 0; i < ward->slots.count; i++) {
        struct held_slot *slot = &ward->slots.items[i];

        if (published && slot->promised.size) {
            buffer_free(&slot->stored);
            slot->stored = slot->promised;
            slot->promised = (struct buffer){0};
        }
        buffer_free(&slot->promised);
    }
    close(ward->draft.fd);
    buffer_free(&ward->draft.name);
    ward->draft.fd = -1;
}

bool ward_hear(struct ward *ward, enum rescue_kind kind, struct span body, int fd)
{
    bool understood = true;

    close_draft(ward); /* A process says nothing between announcing a draft and closing it. */
    if (kind == RESCUE_SLOT)
        understood = hear_slot(ward, body, &fd);
    else if (kind == RESCUE_DRAFT)
        understood = hear_draft(ward, body, &fd);
    else if (kind == RESCUE_PAUSE || kind == RESCUE_RESUME)
        ward->paused = kind == RESCUE_PAUSE;
    if (fd >= 0)
        close(fd);
    return understood;
}

/* Both sums get the same records in the same order. */
static int add_slot(struct held_slot *slot, struct profile *now, struct profile *stored,
                    struct fault *fault)
{
    struct buffer bytes = {0};
    int error = rescue_read_device(slot->memory, &slot->about.place, &bytes, fault);

    if (!error)
        error = unit_evaluate(&slot->counts, buffer_span(&slot->plan), buffer_span(&bytes), fault);
    buffer_free(&bytes);
    if (!error)
        error = profile_add(now, &slot->counts);
    for (size_t i = 0; i < slot->counts.counters.count; i++)
        slot->counts.counters.items[i] = span_uint(buffer_span(&slot->stored), 8 * i, 8);
    return error ? error : profile_add(stored, &slot->counts);
}

static int store_sum(const struct ward *ward, const struct held_slot *slot, struct profile *sum,
                     struct fault *fault)
{
    struct store store = {slot->about.format,
                          slot->about.accumulate,
                          .unfinished = true,
                          .difference = true,
                          .started_ns = slot->about.started_ns,
                          .job = slot->about.job};
    struct profile positive = {0};
    struct buffer own = {0};
    char host[256] = "", tag[400];
    int error;

    sum->version = PROFILE_FLAGS(sum->version) | store.format;
    error = store_add(&store, buffer_string(&slot->path), sum, &(struct profile){0}, fault);
    if (error == -EEXIST || error == -ENOLCK) {
        gethostname(host, sizeof(host) - 1);
        snprintf(tag, sizeof(tag), "rescued-%s-%ld-%llu", host, ward->pid,
                 (unsigned long long)slot->about.number);
        pattern_tag(buffer_string(&slot->path), tag, &own);
        *fault = (struct fault){0};
        error = own.failed ? -ENOMEM : profile_add(&positive, sum);
        if (!error)
            error = store_replace(&store, buffer_string(&own), &positive);
    }
    if (!error)
        log_warning("rescued the counts of process %ld into %s, which is marked unfinished",
                    ward->pid, buffer_string(own.size ? &own : &slot->path));
    profile_free(&positive);
    buffer_free(&own);
    return error;
}

static bool share_a_file(const struct held_slot *a, const struct held_slot *b)
{
    return PROFILE_FLAGS(a->counts.version) == PROFILE_FLAGS(b->counts.version) &&
           a->about.format == b->about.format &&
           span_equal(buffer_span(&a->path), buffer_span(&b->path));
}

static void rescue_file(struct ward *ward, const struct held_slot *first)
{
    struct profile now = {0}, stored = {0};
    struct fault fault = {0};
    int error = 0;

    for (size_t i = 0; !error && i < ward->slots.count; i++)
        if (share_a_file(first, &ward->slots.items[i]))
            error = add_slot(&ward->slots.items[i], &now, &stored, &fault);
    if (!error) {
        /* Below zero where a snapshot of a running kernel stored too much. */
        profile_subtract(&now, &stored);
        error = store_sum(ward, first, &now, &fault);
    }
    if (error)
        log_warning("cannot rescue the counts of process %ld into %s: %s", ward->pid,
                    buffer_string(&first->path), fault_text(&fault, error));
    profile_free(&now);
    profile_free(&stored);
}

void ward_rescue(struct ward *ward)
{
    close_draft(ward);
    for (size_t i = 0; !ward->paused && i < ward->slots.count; i++) {
        size_t first = 0;

        while (!share_a_file(&ward->slots.items[first], &ward->slots.items[i]))
            first++;
        if (first == i)
            rescue_file(ward, &ward->slots.items[i]);
    }
}

void ward_free(struct ward *ward)
{
    close_draft(ward);
    for (size_t i = ward->slots.count; i-- > 0;) {
        struct held_slot *slot = &ward->slots.items[i];

        if (first_in_memory(ward, slot->about.place.memory) == slot)
            close(slot->memory);
        free_slot(slot);
    }
    free(ward->slots.items);
}
