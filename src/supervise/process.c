#include "supervise/process.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/log.h"
#include "base/oom.h"
#include "profile/pattern.h"
#include "profile/unit.h"
#include "supervise/rescue_cuda.h"

static void free_area(struct held_area *area)
{
    buffer_free(&area->path);
    buffer_free(&area->plan);
    buffer_free(&area->stored);
    buffer_free(&area->promised);
    profile_free(&area->counts);
}

static const struct held_area *first_in_memory(const struct supervised *process, uint64_t memory)
{
    for (size_t i = 0; i < process->areas.count; i++)
        if (process->areas.items[i].about.place.memory == memory)
            return &process->areas.items[i];
    return NULL;
}

static void note_record(struct supervised *process, const struct rescue_area *about,
                        struct span name, struct span tag)
{
    run_store_free(&process->record);
    process->record = (struct run_store){.run = about->run,
                                         .accumulate = about->record_accumulates,
                                         .counted_in = about->record_counted_in};
    buffer_append_span(&process->record.name, name);
    buffer_append_span(&process->record.tag, tag);
    oom_unless(!process->record.name.failed && !process->record.tag.failed);
}

static bool receive_area(struct supervised *process, struct span body, int *fd)
{
    struct span about, path, unit, plan, name, record_name, record_tag;
    struct held_area area = {0};
    const struct held_area *neighbour;

    if (*fd < 0 || !span_take(&body, sizeof(area.about), &about))
        return false;
    span_read(about, 0, &area.about, sizeof(area.about));
    if (area.about.place.size > LIMIT_IMAGE_SIZE ||
        !span_take(&body, area.about.path_size, &path) ||
        !span_take(&body, area.about.unit_size, &unit) ||
        !span_take(&body, area.about.plan_size, &plan) ||
        !span_take(&body, area.about.record_name_size, &record_name) ||
        !span_take(&body, area.about.record_tag_size, &record_tag) ||
        unit_decode(unit, &area.counts, &name, &(struct fault){0})) {
        free_area(&area);
        return false;
    }
    note_record(process, &area.about, record_name, record_tag);
    buffer_append_span(&area.path, path);
    buffer_append_span(&area.plan, plan);
    neighbour = first_in_memory(process, area.about.place.memory);
    area.memory = neighbour ? neighbour->memory : *fd;
    if (!neighbour)
        *fd = -1;
    oom_unless(!area.path.failed && !area.plan.failed && array_push(&process->areas, area));
    return true;
}

/* A process that never got our answer sends an area's number again, and uses the later area. */
static struct held_area *find_area(struct supervised *process, uint64_t number)
{
    for (size_t i = number + 1; i < process->areas.count; i++)
        if (process->areas.items[i].about.number == number)
            return &process->areas.items[i];
    return number < process->areas.count ? &process->areas.items[number] : NULL;
}

static bool receive_draft(struct supervised *process, struct span body, int *fd)
{
    const uint8_t *end = body.size ? memchr(body.data, 0, body.size) : NULL;
    struct span number, counters;

    if (*fd < 0 || !end)
        return false;
    process->draft.fd = *fd;
    *fd = -1;
    buffer_append(&process->draft.name, body.data, end - body.data);
    oom_unless(!process->draft.name.failed);
    body = span_skip(body, end + 1 - body.data);
    while (span_take(&body, sizeof(uint64_t), &number)) {
        struct held_area *area = find_area(process, span_uint(number, 0, sizeof(uint64_t)));

        if (!area || !span_take(&body, area->counts.counters.count * sizeof(uint64_t), &counters))
            return false;
        buffer_append_span(&area->promised, counters);
        oom_unless(!area->promised.failed);
    }
    return true;
}

static void close_draft(struct supervised *process)
{
    bool published = process->draft.fd >= 0 && draft_was_published(&process->draft);

    if (process->draft.fd < 0)
        return;
    for (size_t i = 0; i < process->areas.count; i++) {
        struct held_area *area = &process->areas.items[i];

        if (published && area->promised.size) {
            buffer_free(&area->stored);
            area->stored = area->promised;
            area->promised = (struct buffer){0};
        }
        buffer_free(&area->promised);
    }
    close(process->draft.fd);
    buffer_free(&process->draft.name);
    process->draft.fd = -1;
}

bool supervised_receive(struct supervised *process, enum rescue_kind kind, struct span body, int fd)
{
    bool understood = true;

    close_draft(process); /* A process says nothing between announcing a draft and closing it. */
    if (kind == RESCUE_AREA)
        understood = receive_area(process, body, &fd);
    else if (kind == RESCUE_DRAFT)
        understood = receive_draft(process, body, &fd);
    else if (kind == RESCUE_PAUSE || kind == RESCUE_RESUME)
        process->paused = kind == RESCUE_PAUSE;
    if (fd >= 0)
        close(fd);
    return understood;
}

/* Adds an area's present counts to `now`, and those already in a file to `stored`. */
static int add_area(struct held_area *area, struct profile *now, struct profile *stored,
                    struct fault *fault)
{
    struct buffer bytes = {0};
    int error = rescue_cuda_read(area->memory, &area->about.place, &bytes, fault);

    if (!error)
        error = unit_evaluate(&area->counts, buffer_span(&area->plan), buffer_span(&bytes), fault);
    buffer_free(&bytes);
    if (!error)
        error = profile_add(now, &area->counts);
    for (size_t i = 0; i < area->counts.counters.count; i++)
        area->counts.counters.items[i] = span_uint(buffer_span(&area->stored), 8 * i, 8);
    return error ? error : profile_add(stored, &area->counts);
}

static int store_sum(const struct supervised *process, const struct held_area *area,
                     struct profile *sum, struct fault *fault)
{
    struct store store = {area->about.format, area->about.accumulate, .unfinished = true,
                          .difference = true, .run = area->about.run};
    struct profile positive = {0};
    struct buffer own = {0};
    char host[256] = "", tag[400];
    int error;

    sum->version = PROFILE_FLAGS(sum->version) | store.format;
    error = store_add(&store, buffer_string(&area->path), sum, &(struct profile){0}, fault);
    if (error == -EEXIST || error == -ENOLCK) {
        gethostname(host, sizeof(host) - 1);
        snprintf(tag, sizeof(tag), "rescued-%s-%ld-%llu", host, process->pid,
                 (unsigned long long)area->about.number);
        pattern_tag(buffer_string(&area->path), tag, &own);
        *fault = (struct fault){0};
        error = own.failed ? -ENOMEM : profile_add(&positive, sum);
        if (!error)
            error = store_replace(&store, buffer_string(&own), &positive);
    }
    if (!error)
        log_warning("rescued the counts of process %ld into %s, which is marked unfinished",
                    process->pid, buffer_string(own.size ? &own : &area->path));
    profile_free(&positive);
    buffer_free(&own);
    return error;
}

static bool share_a_file(const struct held_area *a, const struct held_area *b)
{
    return PROFILE_FLAGS(a->counts.version) == PROFILE_FLAGS(b->counts.version) &&
           a->about.format == b->about.format &&
           span_equal(buffer_span(&a->path), buffer_span(&b->path));
}

static bool rescue_file(struct supervised *process, const struct held_area *first)
{
    struct profile now = {0}, stored = {0};
    struct fault fault = {0};
    int error = 0;

    for (size_t i = 0; !error && i < process->areas.count; i++)
        if (share_a_file(first, &process->areas.items[i]))
            error = add_area(&process->areas.items[i], &now, &stored, &fault);
    if (!error) {
        /* Below zero where a snapshot of a running kernel stored too much. */
        profile_subtract(&now, &stored);
        error = store_sum(process, first, &now, &fault);
    }
    if (error)
        log_warning("cannot rescue the counts of process %ld into %s: %s", process->pid,
                    buffer_string(&first->path), fault_text(&fault, error));
    profile_free(&now);
    profile_free(&stored);
    return !error;
}

void supervised_rescue(struct supervised *process)
{
    struct fact saved = {
        .kind = FACT_SAVED, .pid = process->own_pid, .birth_ns = process->birth_ns};
    bool all = true;

    close_draft(process);
    for (size_t i = 0; !process->paused && i < process->areas.count; i++) {
        size_t first = 0;

        while (!share_a_file(&process->areas.items[first], &process->areas.items[i]))
            first++;
        if (first == i)
            all &= rescue_file(process, &process->areas.items[i]);
    }
    if (all && process->record.name.size)
        run_store_note_rescued(&process->record, &saved);
}

void supervised_free(struct supervised *process)
{
    close_draft(process);
    for (size_t i = process->areas.count; i-- > 0;) {
        struct held_area *area = &process->areas.items[i];

        if (first_in_memory(process, area->about.place.memory) == area)
            close(area->memory);
        free_area(area);
    }
    free(process->areas.items);
    run_store_free(&process->record);
}
