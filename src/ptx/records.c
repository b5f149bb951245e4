#include "ptx/records.h"

#include <errno.h>
#include <stdlib.h>

#include "base/hash.h"
#include "profile/load_time.h"
#include "profile/names.h"
#include "profile/regions.h"

/* The oldest, which every llvm-profdata from 19 to 22 reads. */
#define RAW_VERSION 10

struct recorder {
    struct lines *lines;
    const struct instrument_request *request;
    struct profile *profile;
    struct buffer names; /* Joined. */
    struct set used_names;
    uint32_t path_file; /* The file that `path` is of, plus one. */
    struct buffer path, name, encoded;
    ARRAY(struct region) regions;
};

static int in_source_order(const void *left, const void *right)
{
    const struct line *a = left, *b = right;

    if (a->function != b->function)
        return a->function < b->function ? -1 : 1;
    if (a->number != b->number)
        return a->number < b->number ? -1 : 1;
    if (a->column != b->column)
        return a->column < b->column ? -1 : 1;
    return a->values[0] < b->values[0] ? -1 : 1;
}

static int find_path(struct recorder *recorder, uint32_t file)
{
    const struct instrument_request *request = recorder->request;

    if (recorder->path_file == file + 1 && recorder->path_file)
        return 0;
    recorder->path_file = file + 1;
    buffer_truncate(&recorder->path, 0);
    if (!recorder->lines->from_text &&
        (!places_path(&recorder->lines->places, file, &recorder->path) || !recorder->path.size))
        buffer_append_string(&recorder->path, "unnamed source");
    return request->locate ? request->locate(&recorder->path, request->context) : 0;
}

static int name_function(struct recorder *recorder, struct span name, uint64_t hash)
{
    const struct instrument_request *request = recorder->request;

    buffer_truncate(&recorder->name, 0);
    buffer_append_span(&recorder->name, name);
    if (set_find(&recorder->used_names, name) >= 0 ||
        (request->claim_name && !request->claim_name(name, hash, request->context)))
        buffer_printf(&recorder->name, ".%u", (unsigned)(hash % 1000000000));
    return set_add(&recorder->used_names, name) < 0 ? -ENOMEM : buffer_status(&recorder->name);
}

/* Appends a record, and steps that set its counters from the lines' values of threads or of warps.
 */
static int add_record(struct recorder *recorder, const struct source_function *function,
                      const struct line *lines, struct profile_record *record, bool warps)
{
    struct plan *plan = recorder->lines->plan;
    uint32_t first = recorder->profile->counters.count;
    size_t start;

    buffer_append_string(&recorder->names, recorder->names.size ? "\x01" : "");
    start = recorder->names.size;
    buffer_append_string(&recorder->names, warps ? LOAD_TIME_WARPS_PREFIX : "");
    buffer_append_span(&recorder->names, buffer_span(&recorder->name));
    record->name_ref = hash_md5(span_skip(buffer_span(&recorder->names), start));

    plan_add(plan, plan_counter(first),
             (struct term){warps ? function->warps : function->threads, 1});
    for (size_t i = 0; i < recorder->regions.count; i++) {
        uint32_t counter = first + recorder->regions.items[i].counter;

        if (!lines[i].column) {
            plan_add(plan, plan_counter(counter), (struct term){lines[i].values[warps], 1});
        } else if (!warps) {
            plan_add(plan, plan_counter(counter), (struct term){lines[i].values[0], 1});
            plan_add(plan, plan_counter(counter + 1), (struct term){lines[i].values[1], 1});
        }
    }
    return profile_append(recorder->profile, *record, NULL, NULL, NULL);
}

static int add_function(struct recorder *recorder, const struct line *lines, size_t count)
{
    const struct source_function *function = &recorder->lines->functions.items[lines->function];
    struct profile_record record = {.counter_count = 1}; /* The first counts entries. */
    int error = find_path(recorder, function->file);

    if (!error && !array_reset(&recorder->regions, count))
        error = -ENOMEM;
    if (error)
        return error;
    for (size_t i = 0; i < count; i++) {
        recorder->regions.items[i] = (struct region){lines[i].number, lines[i].last_number,
                                                     lines[i].column, record.counter_count};
        record.counter_count += lines[i].column ? 2 : 1;
    }
    buffer_truncate(&recorder->encoded, 0);
    regions_encode(recorder->regions.items, count, &recorder->encoded);
    record.hash = load_time_hash(
        hash_bytes(hash_bytes(0, buffer_span(&recorder->path)), buffer_span(&recorder->encoded)));

    error = name_function(recorder, function->name, record.hash);
    if (!error)
        error = add_record(recorder, function, lines, &record, false);
    if (!error)
        error = regions_add_mapping(recorder->profile, &record, buffer_span(&recorder->path),
                                    buffer_span(&recorder->encoded));
    if (!error && recorder->request->count_warps)
        error = add_record(recorder, function, lines, &record, true);
    return error;
}

int records_from_lines(struct lines *lines, const struct instrument_request *request,
                       struct profile *profile)
{
    struct recorder recorder = {.lines = lines, .request = request, .profile = profile};
    struct line *list = lines->list.items;
    struct buffer blob = {0};
    int error = 0;

    profile->version = RAW_VERSION;
    qsort(list, lines->list.count, sizeof(*list), in_source_order);
    for (size_t first = 0, end; !error && first < lines->list.count; first = end) {
        for (end = first; end < lines->list.count && list[end].function == list[first].function;)
            end++;
        error = add_function(&recorder, list + first, end - first);
    }
    names_append_blob(&blob, buffer_span(&recorder.names));
    if (!error && (blob.failed || recorder.names.failed || recorder.path.failed ||
                   recorder.encoded.failed || set_add(&profile->names, buffer_span(&blob)) < 0))
        error = -ENOMEM;

    buffer_free(&blob);
    buffer_free(&recorder.names);
    buffer_free(&recorder.path);
    buffer_free(&recorder.name);
    buffer_free(&recorder.encoded);
    set_free(&recorder.used_names);
    free(recorder.regions.items);
    return error;
}
