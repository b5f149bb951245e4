#include "report/input/functions.h"

#include <errno.h>
#include <fnmatch.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/oom.h"
#include "covmap/entry.h"
#include "covmap/file_list.h"
#include "profile/load_time.h"
#include "report/function_name.h"

/* A function of the mapping that is being added. */
struct candidate {
    uint64_t name_ref;
    const char *full_name;
    struct function function;
    const struct profile_record *record;
    bool contradicted; /* The profile has its name, but with another hash. */
    bool dropped;
    bool in_cuda_or_hip;
};

struct file_list {
    size_t first, count;
    bool is_cuda_or_hip;
};

struct join {
    struct functions *functions;
    const struct profile_group *group; /* NULL if there are no counts. */
    struct table records, by_name;
    struct name_index names;
    struct set file_refs;
    ARRAY(struct file_list) file_lists;
    ARRAY(uint32_t) files;
    ARRAY(struct candidate) candidates;
    bool has_target_region;
};

const char *function_path(const struct functions *functions, const struct function *function)
{
    if (!function->map.files.count)
        return NULL;
    return set_string(&functions->sources->paths, function->map.files.items[0]);
}

bool function_is_placeholder(const struct function *function)
{
    /* Code without control flow has no hash either, and may start with a macro's expansion. */
    for (size_t i = 0; !function->hash && i < function->map.regions.count; i++)
        if (function->map.regions.items[i].terms[0] != TERM_ZERO)
            return false;
    return !function->hash && function->map.regions.count;
}

void function_free(struct function *function)
{
    region_map_free(&function->map);
    free(function->counters.items);
    free(function->bitmap.items);
    free(function->unmeasured.items);
    *function = (struct function){0};
}

static const char *keep_name(struct functions *functions, const char *name)
{
    long position = set_add(&functions->names, span_of_string(name_without_file(name)));

    oom_unless(position >= 0);
    return set_string(&functions->names, position);
}

/* Takes over `function`, and returns its equal in the list. Without a mapping, `tag` counts too.
 */
static struct function *insert(struct functions *functions, struct function *function, uint64_t tag)
{
    struct buffer key = {0};
    long position;

    buffer_append(&key, (uint64_t[]){(uintptr_t)function->name, function->hash, tag}, 24);
    region_map_encode(&function->map, 0, &key);
    position = set_add(&functions->keys, buffer_span(&key));
    oom_unless(position >= 0 && !key.failed);
    buffer_free(&key);
    if ((size_t)position == functions->list.count)
        oom_unless(array_push(&functions->list, *function));
    else
        function_free(function);
    *function = (struct function){0};
    return &functions->list.items[position];
}

static void index_records(const struct profile *counts, struct table *index)
{
    for (size_t i = 0; i < counts->records.count; i++)
        oom_unless(table_insert(index, counts->records.items[i].name_ref, i));
}

/* Sets `named` if some record has the name. */
static const struct profile_record *find_record(const struct profile *counts,
                                                const struct table *index, uint64_t name_ref,
                                                uint64_t hash, bool *named)
{
    struct table_search search = table_search(index, name_ref);

    for (uint32_t position; table_next(&search, &position);) {
        const struct profile_record *record = &counts->records.items[position];

        *named |= record->name_ref == name_ref;
        if (record->name_ref == name_ref && record->hash == hash)
            return record;
    }
    return NULL;
}

/* The counters of the record that has `prefix` before the name of another, or NULL. */
static const uint64_t *find_twin(const struct profile *counts, const struct table *index,
                                 const char *prefix, const char *full_name, uint64_t hash,
                                 uint32_t counter_count)
{
    const struct profile_record *twin;
    struct buffer name = {0};

    if (!load_time_is_hash(hash))
        return NULL;
    buffer_printf(&name, "%s%s", prefix, full_name);
    twin = find_record(counts, index, hash_md5(buffer_span(&name)), hash, &(bool){0});
    buffer_free(&name);
    return twin && twin->counter_count == counter_count
               ? counts->counters.items + twin->first_counter
               : NULL;
}

static void add_counts(struct function *function, enum side side, const struct profile *counts,
                       const struct table *index, const struct profile_record *record,
                       const char *full_name, bool per_program)
{
    const uint64_t *programs = per_program
                                   ? find_twin(counts, index, LOAD_TIME_PROGRAMS_PREFIX, full_name,
                                               record->hash, record->counter_count)
                                   : NULL;
    const uint64_t *warps = find_twin(counts, index, LOAD_TIME_WARPS_PREFIX, full_name,
                                      record->hash, record->counter_count);
    const uint64_t *instructions = find_twin(counts, index, LOAD_TIME_INSTRUCTIONS_PREFIX,
                                             full_name, record->hash, record->counter_count);
    const uint64_t *uncounted =
        find_twin(counts, index, LOAD_TIME_UNCOUNTED_PREFIX, full_name, record->hash, 1);

    function->ran_uncounted |= uncounted && *uncounted;
    /* A profile without instructions does not tell either whether its code was optimised. */
    if (load_time_is_hash(record->hash))
        function->optimised |= !instructions || find_twin(counts, index, LOAD_TIME_OPTIMISED_PREFIX,
                                                          full_name, record->hash, 1);
    while (function->counters.count < record->counter_count)
        oom_unless(array_push(&function->counters, (struct counter){0}));
    while (function->bitmap.count < record->bitmap_size)
        oom_unless(array_push(&function->bitmap, 0));
    for (uint32_t i = 0; counts->counters.items && i < record->counter_count; i++) {
        struct counter *counter = &function->counters.items[i];
        uint64_t count = counts->counters.items[record->first_counter + i];

        *(side == SIDE_HOST ? &counter->host : &counter->device) +=
            programs ? align_up(programs[i], LOAD_TIME_PROGRAM_SCALE) / LOAD_TIME_PROGRAM_SCALE
                     : count;
        counter->instructions += instructions ? instructions[i] : 0;
        if (warps) {
            counter->lanes.threads += count;
            counter->lanes.warps += warps[i];
        }
        /* A record of code without uniform counters has zeros there, and no wave size. */
        if (counts->uniform.count && record->wave_size) {
            counter->lanes.checked_threads += count;
            counter->lanes.converged += counts->uniform.items[record->first_counter + i];
        }
    }
    for (uint32_t i = 0; i < record->bitmap_size; i++)
        function->bitmap.items[i] |= counts->bitmap.items[record->first_bitmap_byte + i];
}

void functions_add_unmapped(struct functions *functions, const struct profile_group *group,
                            const struct name_index *names)
{
    enum side side = group->triple ? SIDE_DEVICE : SIDE_HOST;
    struct table index = {0};

    index_records(&group->counts, &index);
    for (size_t i = 0; i < group->counts.records.count; i++) {
        const struct profile_record *record = &group->counts.records.items[i];
        const char *name = name_index_find(names, record->name_ref);
        struct function fresh = {.hash = record->hash,
                                 .flags = PROFILE_FLAGS(group->counts.version)};
        struct function *function;

        if (span_starts_with(span_of_string(name), LOAD_TIME_PREFIX))
            continue;
        fresh.name = keep_name(functions, name);
        function = insert(functions, &fresh, hash_mix(record->name_ref, fresh.flags | side));
        function->profiled = side;
        add_counts(function, side, &group->counts, &index, record, name, functions->per_program);
    }
    table_free(&index);
}

/* Text that was in no file, such as PTX, is saved beside the profile, and moves with it. */
static uint32_t add_source(struct join *join, const char *path)
{
    const struct profile_group *group = join->group;
    struct sources *sources = join->functions->sources;
    struct buffer beside = {0};
    uint32_t position;

    if (group && group->triple &&
        span_starts_with(span_of_string(file_base_name(path)), group->triple))
        buffer_printf(&beside, "%.*s%s", (int)(file_base_name(group->path) - group->path),
                      group->path, file_base_name(path));
    if (beside.size && access(buffer_string(&beside), F_OK) == 0)
        path = buffer_string(&beside);
    position = sources_add(sources, path);
    if (group)
        sources_note_run(sources, position, group->modified_ns);
    buffer_free(&beside);
    return position;
}

static int read_file_list(struct join *join, struct span entry, struct fault *fault)
{
    struct file_list list = {.first = join->files.count};
    struct buffer paths = {0};
    uint64_t ref = 0;
    int error = file_list_decode(entry, &ref, &paths, fault);

    for (size_t at = 0; !error && at < paths.size; list.count++) {
        const char *path = buffer_string(&paths) + at;

        oom_unless(array_push(&join->files, add_source(join, path)));
        list.is_cuda_or_hip |= !fnmatch("*.cu", path, 0) || !fnmatch("*.hip", path, 0);
        at += strlen(path) + 1;
    }
    if (!error && set_find(&join->file_refs, span_of(&ref, sizeof(ref))) < 0)
        oom_unless(set_add(&join->file_refs, span_of(&ref, sizeof(ref))) >= 0 &&
                   array_push(&join->file_lists, list));
    buffer_free(&paths);
    return error;
}

static int read_function(struct join *join, struct span bytes, struct fault *fault)
{
    struct mapping_entry entry = mapping_entry_decode(bytes);
    long list = set_find(&join->file_refs, span_of(&entry.files_ref, sizeof(entry.files_ref)));
    const char *name = name_index_find(&join->names, entry.name_ref);
    struct function *function;
    int error;

    if (list < 0 || !name)
        return fault_set(fault, EINVAL, "a function's name or source file is missing from it");
    oom_unless(table_insert(&join->by_name, entry.name_ref, join->candidates.count) &&
               array_push(&join->candidates,
                          (struct candidate){.name_ref = entry.name_ref,
                                             .full_name = name,
                                             .in_cuda_or_hip =
                                                 join->file_lists.items[list].is_cuda_or_hip}));
    join->has_target_region |= name_is_target_region(name);
    function = &join->candidates.items[join->candidates.count - 1].function;
    function->name = keep_name(join->functions, name);
    function->hash = entry.hash;
    error = region_map_decode(entry.map, &function->map, fault);
    for (size_t i = 0; i < function->map.files.count && !error; i++) {
        uint32_t *file = &function->map.files.items[i];

        if (*file >= join->file_lists.items[list].count)
            return fault_set(fault, EINVAL, "a function's source file is missing from it");
        *file = join->files.items[join->file_lists.items[list].first + *file];
    }
    return error;
}

static int read_mapping(struct join *join, const struct profile *mapping, struct fault *fault)
{
    int error = name_index_add(&join->names, &mapping->names, fault);

    for (size_t i = 0; i < mapping->covmap.members.count && !error; i++)
        error = read_file_list(join, mapping->covmap.members.items[i], fault);
    for (size_t i = 0; i < mapping->covfun.members.count && !error; i++)
        error = read_function(join, mapping->covfun.members.items[i], fault);
    return error;
}

/* One source, though perhaps compiled for two architectures or reached by two paths. */
static bool is_same_source(const struct functions *functions, const struct function *a,
                           const struct function *b)
{
    const char *path_a = function_path(functions, a), *path_b = function_path(functions, b);

    return path_a == path_b || (!strcmp(file_base_name(path_a), file_base_name(path_b)) &&
                                a->map.regions.items[0].start == b->map.regions.items[0].start &&
                                a->map.regions.items[0].end == b->map.regions.items[0].end);
}

/* Two mappings may match one record. Its counts then go to the first, or to neither. */
static void resolve_shared_record(struct join *join, size_t position, const char *profile_path)
{
    struct candidate *first = &join->candidates.items[position];
    struct table_search search = table_search(&join->by_name, first->name_ref);

    for (uint32_t i; table_next(&search, &i);) {
        struct candidate *other = &join->candidates.items[i];

        if (other == first || other->record != first->record)
            continue;
        other->dropped = true;
        if (!first->dropped &&
            !is_same_source(join->functions, &first->function, &other->function)) {
            caveats_warn(join->functions->caveats,
                         "leaving out %s: %s has the sum of one in %s and one in %s; give each "
                         "program its own profile with GPUPROF_FILE=%%m.profraw",
                         first->function.name, profile_path,
                         function_path(join->functions, &first->function),
                         function_path(join->functions, &other->function));
            first->dropped = true;
        }
    }
}

static bool name_has_counts(const struct join *join, uint64_t name_ref)
{
    struct table_search search = table_search(&join->by_name, name_ref);

    for (uint32_t i; table_next(&search, &i);)
        if (join->candidates.items[i].name_ref == name_ref && join->candidates.items[i].record)
            return true;
    return false;
}

/* False if the mapping fits none of the profile's functions. */
static bool match_records(struct join *join, const char *origin, const char *profile_path)
{
    size_t matched = 0, mismatched = 0;
    const char *example = NULL;

    index_records(&join->group->counts, &join->records);
    for (size_t i = 0; i < join->candidates.count; i++) {
        struct candidate *candidate = &join->candidates.items[i];

        if (!function_is_placeholder(&candidate->function))
            candidate->record =
                find_record(&join->group->counts, &join->records, candidate->name_ref,
                            candidate->function.hash, &candidate->contradicted);
        matched += candidate->record != NULL;
    }
    for (size_t i = 0; i < join->candidates.count; i++) {
        struct candidate *candidate = &join->candidates.items[i];

        if (candidate->record && !candidate->dropped) {
            resolve_shared_record(join, i, profile_path);
        } else if (!candidate->record && candidate->contradicted) {
            candidate->dropped = true;
            if (!name_has_counts(join, candidate->name_ref) && !mismatched++)
                example = candidate->function.name;
        }
    }
    if (!matched)
        caveats_warn(join->functions->caveats, "skipping %s: it is from another build than %s",
                     profile_path, origin);
    else if (mismatched)
        caveats_warn(
            join->functions->caveats,
            "%s is from another build than %s: leaving out %zu changed function%s, such as %s",
            profile_path, origin, mismatched, plural(mismatched), example);
    return matched;
}

/* Compiling OpenMP for a device, clang lists each of the host's functions as one that is unused. */
static bool is_host_only(const struct join *join, enum side side, const struct candidate *candidate)
{
    return side == SIDE_DEVICE && join->has_target_region && !candidate->in_cuda_or_hip &&
           function_is_placeholder(&candidate->function);
}

void functions_add(struct functions *functions, enum side side, const struct profile *mapping,
                   const char *origin, const struct profile_group *group)
{
    struct join join = {.functions = functions, .group = group};
    struct fault fault = {0};
    int error = read_mapping(&join, mapping, &fault);
    bool usable = !error && (!group || match_records(&join, origin, group->path));

    if (error)
        caveats_warn(functions->caveats, "skipping %s: %s", origin, fault_text(&fault, error));
    for (size_t i = 0; i < join.candidates.count; i++) {
        struct candidate *candidate = &join.candidates.items[i];

        if (!error && !is_host_only(&join, side, candidate)) {
            struct function *function = insert(functions, &candidate->function, 0);
            bool counted = usable && !candidate->dropped;

            *(!group    ? &function->built
              : counted ? &function->profiled
                        : &function->refused) |= side;
            if (!function->first_group)
                function->first_group = group;
            if (group && counted && candidate->record)
                add_counts(function, side, &group->counts, &join.records, candidate->record,
                           candidate->full_name, functions->per_program);
        }
        function_free(&candidate->function);
    }
    table_free(&join.records);
    table_free(&join.by_name);
    name_index_free(&join.names);
    set_free(&join.file_refs);
    free(join.file_lists.items);
    free(join.files.items);
    free(join.candidates.items);
}

void functions_free(struct functions *functions)
{
    for (size_t i = 0; i < functions->list.count; i++)
        function_free(&functions->list.items[i]);
    free(functions->list.items);
    set_free(&functions->keys);
    set_free(&functions->names);
}
