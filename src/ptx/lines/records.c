#include "ptx/lines/records.h"

#include <errno.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/sort.h"
#include "covmap/entry.h"
#include "covmap/file_list.h"
#include "covmap/regions.h"
#include "profile/load_time.h"
#include "profile/names.h"

/* The oldest, which every llvm-profdata from 19 to 22 reads. */
#define RAW_VERSION 10

struct recorder {
    struct lines *lines;
    const struct record_options *options;
    struct profile *profile;
    struct buffer names; /* Joined. */
    struct set used_names;
    uint32_t path_file; /* The file that `path` is of, plus one. */
    struct buffer path, name, encoded;
    struct region_map map;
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
    const struct record_options *options = recorder->options;

    if (recorder->path_file == file + 1 && recorder->path_file)
        return 0;
    recorder->path_file = file + 1;
    buffer_truncate(&recorder->path, 0);
    if (recorder->lines->paths)
        buffer_append_span(&recorder->path, recorder->lines->paths->members.items[file]);
    else if (!recorder->lines->from_text &&
             (!debug_locs_path(&recorder->lines->locs, file, &recorder->path) ||
              !recorder->path.size))
        buffer_append_string(&recorder->path, "unnamed source");
    return options->locate ? options->locate(&recorder->path, options->context) : 0;
}

static int name_function(struct recorder *recorder, struct span name, uint64_t hash)
{
    const struct record_options *options = recorder->options;

    buffer_truncate(&recorder->name, 0);
    buffer_append_span(&recorder->name, name);
    if (set_find(&recorder->used_names, name) >= 0 ||
        (options->claim_name && !options->claim_name(name, hash, options->context)))
        buffer_printf(&recorder->name, ".%u", (unsigned)(hash % 1000000000));
    return set_add(&recorder->used_names, name) < 0 ? -ENOMEM : buffer_status(&recorder->name);
}

/* Gives the reference by which records and mappings know the name. */
static uint64_t add_name(struct recorder *recorder, const char *prefix, struct span name)
{
    size_t start;

    buffer_append_string(&recorder->names, recorder->names.size ? "\x01" : "");
    start = recorder->names.size;
    buffer_append_string(&recorder->names, prefix);
    buffer_append_span(&recorder->names, name);
    return hash_md5(span_skip(buffer_span(&recorder->names), start));
}

/* Appends a record, and names it. Its counters are the profile's last. */
static int append_record(struct recorder *recorder, const char *prefix, struct span name,
                         struct profile_record *record)
{
    record->name_ref = add_name(recorder, prefix, name);
    return profile_append(recorder->profile, *record, NULL, NULL, NULL);
}

enum measure {
    THREADS,
    WARPS,
    INSTRUCTIONS,
    PROGRAMS,
};

/* Appends a record of the current source function, and the steps that set its counters. */
static int add_record(struct recorder *recorder, const struct source_function *function,
                      const struct line *lines, struct profile_record *record, enum measure measure)
{
    static const char *const prefixes[] = {
        "", LOAD_TIME_WARPS_PREFIX, LOAD_TIME_INSTRUCTIONS_PREFIX, LOAD_TIME_PROGRAMS_PREFIX};
    struct plan *plan = recorder->lines->plan;
    uint32_t first = recorder->profile->counters.count;
    int32_t factor =
        measure == PROGRAMS ? LOAD_TIME_PROGRAM_SCALE / (int32_t)recorder->lines->block_size : 1;

    if (measure != INSTRUCTIONS)
        plan_add(plan, plan_counter(first),
                 (struct term){measure == WARPS ? function->warps : function->threads, factor});
    for (size_t i = 0; i < recorder->map.regions.count; i++) {
        uint32_t counter = first + TERM_INDEX(recorder->map.regions.items[i].terms[0]);

        if (!lines[i].column) {
            plan_add(plan, plan_counter(counter),
                     (struct term){measure == INSTRUCTIONS ? lines[i].instructions
                                                           : lines[i].values[measure == WARPS],
                                   factor});
        } else if (measure == THREADS || measure == PROGRAMS) {
            plan_add(plan, plan_counter(counter), (struct term){lines[i].values[0], factor});
            plan_add(plan, plan_counter(counter + 1), (struct term){lines[i].values[1], factor});
        }
    }
    return append_record(recorder, prefixes[measure], buffer_span(&recorder->name), record);
}

static int add_totals(struct recorder *recorder, const struct function_totals *totals)
{
    struct profile_record record = {.hash = LOAD_TIME_HASH_MARK,
                                    .counter_count = LOAD_TIME_TOTAL_COUNT};
    bool is_kernel = totals->function->is_kernel;
    int error;

    for (uint32_t i = 0; i < LOAD_TIME_TOTAL_COUNT; i++)
        plan_add(recorder->lines->plan, plan_counter(recorder->profile->counters.count + i),
                 totals->terms[i]);
    error = append_record(recorder, is_kernel ? LOAD_TIME_KERNEL_PREFIX : LOAD_TIME_FUNCTION_PREFIX,
                          totals->function->name, &record);
    record.counter_count = 1;
    if (!error && is_kernel && recorder->options->marks_uncounted)
        error = append_record(recorder, LOAD_TIME_UNCOUNTED_PREFIX LOAD_TIME_KERNEL_PREFIX,
                              totals->function->name, &record);
    return error;
}

/* Whole lines have one counter. A branch has two: if it is taken, and if it is not. */
static struct region region_of(const struct line *line, uint32_t counter)
{
    if (!line->column)
        return (struct region){REGION_CODE, 0, POSITION(line->number, 1),
                               POSITION(line->last_number, END_OF_LINE),
                               .terms = {TERM_OF_COUNTER(counter)}};
    return (struct region){REGION_BRANCH, 0, POSITION(line->number, line->column),
                           POSITION(line->last_number, line->column + 1),
                           .terms = {TERM_OF_COUNTER(counter), TERM_OF_COUNTER(counter + 1)}};
}

static int add_mapping(struct recorder *recorder, const struct profile_record *record)
{
    struct span path = buffer_span(&recorder->path);
    struct buffer files = {0}, function = {0};
    struct mapping_entry entry = {record->name_ref, record->hash,
                                  file_list_encode(&path, 1, &files),
                                  buffer_span(&recorder->encoded)};
    bool added;

    mapping_entry_encode(&entry, &function);
    added = !files.failed && !function.failed &&
            set_add(&recorder->profile->covmap, buffer_span(&files)) >= 0 &&
            set_add(&recorder->profile->covfun, buffer_span(&function)) >= 0;
    buffer_free(&files);
    buffer_free(&function);
    return added ? 0 : -ENOMEM;
}

static int add_function(struct recorder *recorder, const struct line *lines, size_t count)
{
    const struct source_function *function = &recorder->lines->functions.items[lines->function];
    struct profile_record record = {.counter_count = 1}; /* The first counts entries. */
    int error = find_path(recorder, function->file);

    if (!error &&
        (!array_reset(&recorder->map.regions, count) || !array_reset(&recorder->map.files, 1)))
        error = -ENOMEM;
    if (error)
        return error;
    for (size_t i = 0; i < count; i++) {
        recorder->map.regions.items[i] = region_of(&lines[i], record.counter_count);
        record.counter_count += lines[i].column ? 2 : 1;
    }
    buffer_truncate(&recorder->encoded, 0);
    region_map_encode(&recorder->map, FILE_LIST_FIRST_FILE, &recorder->encoded);
    record.hash = load_time_hash(hash_bytes(
        hash_bytes(function->rank, buffer_span(&recorder->path)), buffer_span(&recorder->encoded)));

    error = name_function(recorder, function->name, record.hash);
    if (!error && function->has_no_code) {
        record.name_ref = add_name(recorder, "", buffer_span(&recorder->name));
        return add_mapping(recorder, &record);
    }
    if (!error)
        error = add_record(recorder, function, lines, &record, THREADS);
    if (!error)
        error = add_mapping(recorder, &record);
    if (!error && recorder->options->count_warps)
        error = add_record(recorder, function, lines, &record, WARPS);
    if (!error)
        error = add_record(recorder, function, lines, &record, INSTRUCTIONS);
    if (!error && recorder->lines->block_size &&
        LOAD_TIME_PROGRAM_SCALE % recorder->lines->block_size == 0 &&
        span_ends_with(buffer_span(&recorder->path), ".py"))
        error = add_record(recorder, function, lines, &record, PROGRAMS);
    record.counter_count = 1;
    if (!error && (recorder->lines->optimised || function->is_approximate))
        error = append_record(recorder, LOAD_TIME_OPTIMISED_PREFIX, buffer_span(&recorder->name),
                              &record);
    if (!error && recorder->options->marks_uncounted) {
        plan_add(recorder->lines->plan, plan_counter(recorder->profile->counters.count),
                 function->uncounted);
        error = append_record(recorder, LOAD_TIME_UNCOUNTED_PREFIX, buffer_span(&recorder->name),
                              &record);
    }
    return error;
}

int records_from_lines(struct lines *lines, const struct record_options *options,
                       struct profile *profile)
{
    struct recorder recorder = {.lines = lines, .options = options, .profile = profile};
    struct line *list = lines->list.items;
    struct buffer blob = {0};
    int error = 0;

    profile->version = RAW_VERSION;
    array_sort(&lines->list, in_source_order);
    for (size_t first = 0, end; !error && first < lines->list.count; first = end) {
        for (end = first; end < lines->list.count && list[end].function == list[first].function;)
            end++;
        error = add_function(&recorder, list + first, end - first);
    }
    for (size_t i = 0; !error && i < lines->totals.count; i++)
        error = add_totals(&recorder, &lines->totals.items[i]);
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
    region_map_free(&recorder.map);
    return error;
}
