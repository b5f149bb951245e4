#include "report/input/profiles.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/oom.h"
#include "image/image.h"
#include "profile/indexed.h"
#include "profile/mapping.h"
#include "profile/raw.h"
#include "report/format/caveats.h"
#include "report/terminal.h"
#include "report/walk.h"

#define HOST_RUN_PREFIX "host-run"

/* One profile of a file. Each library of a host program appends its own. */
struct part {
    struct profile counts;
    struct span bytes;
};

struct reader {
    struct profiles *profiles;
    struct set inodes;
    struct buffer bytes, mapping, key, name;
    ARRAY(struct part) parts;
    struct raw_stamp stamp;
    uint64_t modified_ns;
};

uint64_t fingerprint_add(uint64_t fingerprint, const struct profile_record *record)
{
    return hash_mix(hash_mix(fingerprint, record->name_ref), record->hash);
}

struct folder_search {
    struct profiles *profiles;
    bool found;
};

static bool note_profile(const char *path, void *context)
{
    struct folder_search *search = context;

    if (file_type_of(path) == FILE_PROFILE) {
        oom_unless(set_add(&search->profiles->paths, span_of_string(path)) >= 0);
        search->found = true;
    } else if (span_ends_with(span_of_string(path), RUN_RECORD_SUFFIX) &&
               !search->profiles->host_only) {
        search->found |= caveats_read_record(&search->profiles->caveats, path);
    }
    return true;
}

static void note_named_file(struct profiles *profiles, const char *path)
{
    struct caveats unwanted = {0};
    struct caveats *caveats = profiles->host_only ? &unwanted : &profiles->caveats;

    if (!span_ends_with(span_of_string(path), RUN_RECORD_SUFFIX) ||
        !caveats_read_record(caveats, path)) {
        oom_unless(set_add(&profiles->paths, span_of_string(path)) >= 0);
        if (!profiles->host_only)
            caveats_read_beside(caveats, path);
    }
    caveats_free(&unwanted);
}

bool profiles_add_path(struct profiles *profiles, const char *path, bool may_be_empty)
{
    struct folder_search search = {profiles, false};
    int error = walk_folder(path, 0, note_profile, &search);

    if (error == -ENOTDIR && access(path, F_OK) == 0) {
        note_named_file(profiles, path);
        return true;
    }
    if (error)
        log_warning("cannot read %s: %s", path, strerror(-error));
    else if (!search.found && !may_be_empty)
        log_warning("no profiles (.profraw) in %s; 'gpuprof-exec -o %s PROGRAM' writes them", path,
                    path);
    return !error;
}

/* The part of the name before the first dot. Empty for the host. */
static struct span triple_of(const char *path, bool ours)
{
    const char *name = file_base_name(path);
    struct span prefix = span_of(name, strcspn(name, "."));

    /* libomptarget misspells NVIDIA's triple, and HIP gives the architecture in place of AMD's. */
    if (span_starts_with(prefix, "nvptx64-"))
        return span_of_string(TRIPLE_NVPTX);
    if ((triple_is_amd(name) && strstr(name, "-amd")) ||
        (span_starts_with(prefix, "gfx") && name[3] >= '0' && name[3] <= '9'))
        return span_of_string(TRIPLE_AMDGPU);
    if (span_starts_with(prefix, "spirv64-") || (ours && span_contains(prefix, "-linux")))
        return prefix;
    return span_of_string(ours ? "unknown" : "");
}

/* One record without a name would make llvm-profdata drop all others. */
static int learn_names(struct profiles *profiles, const struct profile *profile,
                       struct fault *fault)
{
    struct set fresh = {0};
    int error;

    for (size_t i = 0; i < profile->names.members.count; i++)
        if (set_find(&profiles->name_blobs, profile->names.members.items[i]) < 0)
            oom_unless(set_add(&fresh, profile->names.members.items[i]) >= 0);
    error = name_index_add(&profiles->names, &fresh, fault);
    oom_unless(error || !set_add_all(&profiles->name_blobs, &fresh));
    set_free(&fresh);
    for (size_t i = 0; i < profile->records.count && !error; i++)
        if (!name_index_find(&profiles->names, profile->records.items[i].name_ref))
            error = fault_set(fault, EINVAL, "a function's name is missing from it");
    return error;
}

static int parse(struct reader *reader, struct fault *fault)
{
    struct span rest = buffer_span(&reader->bytes);
    int error = rest.size ? 0 : fault_set(fault, EINVAL, "it is empty");

    while (rest.size && !error) {
        struct part part = {.bytes = rest};

        error = raw_read(&rest, &part.counts, &reader->stamp, fault);
        part.bytes.size -= rest.size;
        oom_unless(array_push(&reader->parts, part));
        if (!error)
            error = learn_names(reader->profiles, &part.counts, fault);
    }
    return error;
}

/* -EEXIST if this file was read before, under any name. */
static int load(struct reader *reader, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC), error = 0;
    struct stat status = {0};

    if (fd < 0)
        return -errno;
    if (fstat(fd, &status) == 0 && !file_is_new(&reader->inodes, &status))
        error = -EEXIST;
    reader->modified_ns = modified_ns(&status);
    buffer_truncate(&reader->bytes, 0);
    if (!error)
        error = file_read_all(fd, &reader->bytes);
    close(fd);
    return error;
}

static void load_mapping(struct reader *reader, const char *path)
{
    int error;

    buffer_truncate(&reader->name, 0);
    mapping_path(path, &reader->name);
    error = file_read(buffer_string(&reader->name), &reader->mapping);
    if (error && error != -ENOENT)
        caveats_warn(&reader->profiles->caveats, "cannot read %s: %s", buffer_string(&reader->name),
                     strerror(-error));
}

static void add_part(struct reader *reader, const char *path, struct span triple,
                     const struct part *part)
{
    struct profiles *profiles = reader->profiles;
    struct profile_group fresh = {.ours = reader->stamp.created_ns,
                                  .written_ns = reader->stamp.written_ns,
                                  .modified_ns = reader->modified_ns},
                         *group;
    struct span build_id = triple.size ? (struct span){0} : raw_build_id(part->bytes);
    long position;

    for (size_t i = 0; !triple.size && i < part->counts.records.count; i++)
        fresh.fingerprint = fingerprint_add(fresh.fingerprint, &part->counts.records.items[i]);
    buffer_truncate(&reader->key, 0);
    buffer_append(&reader->key,
                  (uint64_t[]){part->counts.version, fresh.ours, fresh.fingerprint,
                               hash_bytes(0, buffer_span(&reader->mapping))},
                  4 * sizeof(uint64_t));
    buffer_append_span(&reader->key, triple.size ? triple : build_id);
    /* Each of these may yet turn out to repeat one of ours. */
    if (triple.size && !fresh.ours)
        buffer_append_string(&reader->key, path);
    position = set_add(&profiles->keys, buffer_span(&reader->key));
    oom_unless(position >= 0 && !reader->key.failed);

    if ((size_t)position == profiles->list.count) {
        fresh.path = strdup(path);
        fresh.triple = triple.size ? strndup((const char *)triple.data, triple.size) : NULL;
        buffer_append_span(&fresh.mapping, buffer_span(&reader->mapping));
        buffer_append_span(&fresh.build_id, build_id);
        oom_unless(fresh.path && (fresh.triple || !triple.size) && !fresh.mapping.failed &&
                   array_push(&profiles->list, fresh));
    }
    group = &profiles->list.items[position];
    group->file_count++;
    if (profiles->keep_raw && !triple.size) {
        buffer_append_span(&group->raw, part->bytes);
        buffer_align(&group->raw, 8);
    }
    oom_unless(!profile_add(&group->counts, &part->counts) && !group->raw.failed);
}

/* Whether the file just read is to be left out. */
static bool judge_run(struct reader *reader, const char *path)
{
    struct profiles *profiles = reader->profiles;
    bool earlier = caveats_call_earlier(&profiles->caveats, path, &reader->stamp);

    if (earlier)
        caveats_add(&profiles->caveats, CAVEAT_EARLIER, "%s is from an earlier run, and %s", path,
                    profiles->keep_earlier ? "is included"
                                           : "is left out; --earlier-runs includes it");
    if (earlier && !profiles->keep_earlier)
        return true;
    if (reader->stamp.unfinished && !profiles->host_only)
        caveats_add(&profiles->caveats, CAVEAT_UNFINISHED,
                    "%s is marked unfinished: a program or kernel did not run to its end, so "
                    "counts may be too low",
                    path);
    return false;
}

static void read_file(struct reader *reader, const char *path)
{
    struct fault fault = {0};
    int error = load(reader, path);

    if (!error)
        error = parse(reader, &fault);
    if (error && error != -EEXIST) {
        progress_clear();
        caveats_warn(&reader->profiles->caveats, "skipping %s: %s", path,
                     fault_text(&fault, error));
    } else if (!error && !judge_run(reader, path)) {
        struct span triple = triple_of(path, reader->stamp.created_ns);

        buffer_truncate(&reader->mapping, 0);
        if (triple.size && reader->profiles->keep_mappings)
            load_mapping(reader, path);
        for (size_t i = 0; i < reader->parts.count; i++)
            if (reader->parts.items[i].counts.records.count)
                add_part(reader, path, triple, &reader->parts.items[i]);
    }
    while (reader->parts.count)
        profile_free(&reader->parts.items[--reader->parts.count].counts);
}

void profile_group_free(struct profile_group *group)
{
    free(group->path);
    free(group->triple);
    profile_free(&group->counts);
    buffer_free(&group->mapping);
    buffer_free(&group->build_id);
    buffer_free(&group->raw);
}

static struct span function_key(const struct profile_group *group, size_t record, uint64_t *key)
{
    *key = fingerprint_add(hash_bytes(0, span_of_string(group->triple)),
                           &group->counts.records.items[record]);
    return span_of(key, sizeof(*key));
}

/* libomptarget and HIP write device counts too when the host is instrumented: the same counts. */
static void drop_repeats(struct profiles *profiles)
{
    struct set ours = {0};
    size_t kept = 0;
    uint64_t key;

    for (size_t i = 0; i < profiles->list.count; i++)
        for (size_t j = 0;
             profiles->list.items[i].ours && j < profiles->list.items[i].counts.records.count; j++)
            oom_unless(set_add(&ours, function_key(&profiles->list.items[i], j, &key)) >= 0);
    for (size_t i = 0; i < profiles->list.count; i++) {
        struct profile_group *group = &profiles->list.items[i];
        bool repeats = false;

        for (size_t j = 0; group->triple && !group->ours && j < group->counts.records.count; j++)
            repeats |= set_find(&ours, function_key(group, j, &key)) >= 0;
        if (repeats) {
            log_warning("skipping %s: LLVM's runtime wrote it, and gpuprof's profile has the same "
                        "functions",
                        group->path);
            profile_group_free(group);
        } else {
            profiles->list.items[kept++] = *group;
        }
    }
    profiles->list.count = kept;
    set_free(&ours);
}

/*
 * Without a record, there is one more sign that a run did not replace a device profile:
 * gpuprof-exec names the host's profiles after the run's start.
 */
static void note_if_left_over(struct profiles *profiles, const struct profile_group *device)
{
    size_t folder_size = file_base_name(device->path) - device->path;

    if (!device->ours || !span_ends_with(span_of_string(device->path), ".default.profraw") ||
        profiles->keep_earlier || profiles->host_only)
        return;
    for (size_t i = 0; i < profiles->list.count; i++) {
        const char *path = profiles->list.items[i].path;

        if (!strncmp(path, device->path, folder_size) &&
            span_starts_with(span_of_string(path + folder_size), HOST_RUN_PREFIX) &&
            strtoull(path + folder_size + strlen(HOST_RUN_PREFIX), NULL, 10) > device->written_ns) {
            caveats_add(&profiles->caveats, CAVEAT_EARLIER,
                        "%s is from an earlier run than the host profiles beside it", device->path);
            return;
        }
    }
}

bool profiles_read(struct profiles *profiles)
{
    struct reader reader = {.profiles = profiles};
    size_t count = profiles->paths.members.count;

    for (size_t i = 0; i < count; i++) {
        progress_show("reading profiles", i, count);
        read_file(&reader, set_string(&profiles->paths, i));
    }
    progress_clear();
    drop_repeats(profiles);
    for (size_t i = 0; i < profiles->list.count; i++)
        note_if_left_over(profiles, &profiles->list.items[i]);
    caveats_finish(&profiles->caveats);
    format_caveats_messages(&profiles->caveats);

    set_free(&reader.inodes);
    buffer_free(&reader.bytes);
    buffer_free(&reader.mapping);
    buffer_free(&reader.key);
    buffer_free(&reader.name);
    free(reader.parts.items);
    if (!profiles->list.count && count)
        log_warning("no usable profile among %zu file%s", count, plural(count));
    else if (!profiles->list.count && profiles->caveats.records.count)
        log_warning("the run wrote no profile");
    return profiles->list.count;
}

bool profiles_read_indexed(struct profiles *profiles, const char *path, struct profile_group *group)
{
    struct fault fault = {0};
    struct stat status;
    struct span bytes;
    int error = file_map(path, &bytes);

    group->path = strdup(path);
    group->file_count = 1;
    oom_unless(group->path);
    if (!error && stat(path, &status) == 0)
        group->modified_ns = modified_ns(&status);
    if (!error)
        error = indexed_read(bytes, &group->counts, &fault);
    if (!error)
        error = learn_names(profiles, &group->counts, &fault);
    if (error)
        log_warning("cannot read %s: %s", path, fault_text(&fault, error));
    file_unmap(bytes);
    return !error;
}

void profiles_free(struct profiles *profiles)
{
    for (size_t i = 0; i < profiles->list.count; i++)
        profile_group_free(&profiles->list.items[i]);
    free(profiles->list.items);
    name_index_free(&profiles->names);
    caveats_free(&profiles->caveats);
    set_free(&profiles->paths);
    set_free(&profiles->keys);
    set_free(&profiles->name_blobs);
}
