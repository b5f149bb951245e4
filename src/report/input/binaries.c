#include "report/input/binaries.h"

#include <errno.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/oom.h"
#include "covmap/entry.h"
#include "image/describe.h"
#include "image/elf.h"
#include "image/host_file.h"
#include "image/identify.h"
#include "image/survey.h"
#include "image/walk.h"
#include "profile/mapping.h"
#include "profile/sections.h"
#include "report/walk.h"

/* Someone's home folder may be the current one: give up after looking at this many files. */
#define SEARCH_LIMIT 50000

struct search {
    struct binaries *binaries;
    const struct profiles *profiles;
    size_t budget;
};

static struct span section_of(const struct elf_file *file, const char *name)
{
    struct elf_section section;

    return elf_find_section(file, name, &section) ? section.bytes : (struct span){0};
}

static int read_host(struct binary *binary, struct span bytes, struct fault *fault)
{
    struct span note, covmap, covfun, id = {0};
    struct elf_file file;
    struct image image;
    int error;

    if (!span_starts_with(bytes, ELFMAG) || image_identify(bytes, &image))
        return 0;
    error = elf_open(&file, bytes, fault);
    if (error)
        return error;
    note = section_of(&file, ".note.gnu.build-id");
    span_slice(note, sizeof(Elf64_Nhdr) + sizeof(ELF_NOTE_GNU), span_uint(note, 4, 4), &id);
    buffer_append_span(&binary->build_id, id);
    for (uint32_t format = 10; format <= 11; format++) {
        struct span rest = section_of(&file, LLVM_RECORDS_SECTION), one;
        uint64_t *fingerprint = &binary->fingerprints[format - 10];

        while (span_take(&rest, llvm_record_size(format), &one)) {
            struct llvm_record record = llvm_record_decode(one, format);

            *fingerprint = fingerprint_add(*fingerprint, &record.fields);
        }
    }
    covmap = section_of(&file, MAPPING_COVMAP_SECTION);
    covfun = section_of(&file, MAPPING_COVFUN_SECTION);
    binary->mapping_hash = hash_bytes(hash_bytes(0, covmap), covfun);
    error = mapping_add(&binary->host, covmap, covfun, fault);
    if (!error)
        error = names_split(section_of(&file, MAPPING_NAMES_SECTION), &binary->host.names, fault);
    elf_close(&file);
    return error;
}

static int add_device_part(const struct profile *part, void *context)
{
    struct profile *device = context;

    oom_unless(!set_add_all(&device->names, &part->names) &&
               !set_add_all(&device->covmap, &part->covmap) &&
               !set_add_all(&device->covfun, &part->covfun));
    return 0;
}

struct reading {
    struct binary *binary;
    struct caveats *caveats;
};

static int add_image(const struct image *image, void *context)
{
    const struct reading *reading = context;
    struct binary *binary = reading->binary;
    struct fault fault = {0};
    int error = image->problem ? fault_set(&fault, EINVAL, "%s", image->problem)
                               : image_describe(image, add_device_part, &binary->device, &fault);

    if (error)
        caveats_warn(reading->caveats, "skipping a device image of %s: %s", binary->path,
                     fault_text(&fault, error));
    return 0;
}

static void binary_free(struct binary *binary)
{
    free(binary->path);
    buffer_free(&binary->build_id);
    profile_free(&binary->host);
    profile_free(&binary->device);
}

bool binary_wrote(const struct binary *binary, const struct profile_group *group)
{
    return !group->triple && binary->host.covfun.members.count &&
           span_equal(buffer_span(&binary->build_id), buffer_span(&group->build_id)) &&
           binary->fingerprints[PROFILE_FORMAT(group->counts.version) - 10] == group->fingerprint;
}

bool binary_resembles(const struct binary *binary, const struct profile_group *group)
{
    const struct set *entries = &binary->host.covfun;
    struct set names = {0};
    size_t shared = 0;

    for (size_t i = 0; i < entries->members.count; i++) {
        uint64_t name_ref = mapping_entry_decode(entries->members.items[i]).name_ref;

        oom_unless(set_add(&names, span_of(&name_ref, sizeof(name_ref))) >= 0);
    }
    for (size_t i = 0; i < group->counts.records.count; i++)
        shared += set_find(&names, span_of(&group->counts.records.items[i].name_ref, 8)) >= 0;
    set_free(&names);
    return 2 * shared > group->counts.records.count;
}

static bool needs_binary(const struct profile_group *group)
{
    return !group->triple && !(group->counts.version & PROFILE_FLAG_IR);
}

static bool is_sought(const struct binary *binary, const struct profiles *profiles)
{
    for (size_t i = 0; i < profiles->list.count; i++)
        if (needs_binary(&profiles->list.items[i]) &&
            (binary_wrote(binary, &profiles->list.items[i]) ||
             binary_resembles(binary, &profiles->list.items[i])))
            return true;
    return false;
}

/* -ENODATA if it has no mapping, or is not one of those `sought`, unless that is NULL. */
static int read_binary(const struct binaries *binaries, struct binary *binary,
                       const struct profiles *sought, struct fault *fault)
{
    struct span bytes;
    int error = file_map(binary->path, &bytes);

    if (!error)
        error = read_host(binary, bytes, fault);
    if (!error && sought && !is_sought(binary, sought))
        error = -ENODATA;
    if (!error)
        error = image_walk(bytes, add_image, &(struct reading){binary, binaries->caveats}, fault);
    if (!error && !host_file_identify(bytes, &binary->identity))
        binary->identity = 0;
    if (!error && !binary->host.covfun.members.count && !binary->device.covfun.members.count &&
        !(binaries->keep_unmapped && binary->identity))
        error = -ENODATA;
    file_unmap(bytes);
    return error;
}

static int add_file(struct binaries *binaries, const char *path, const struct profiles *sought,
                    struct fault *fault)
{
    struct binary binary = {0};
    struct stat status;
    int error;

    if (stat(path, &status) < 0)
        return -errno;
    if (!file_is_new(&binaries->seen, &status))
        return 0;
    binary.path = strdup(path);
    oom_unless(binary.path);
    error = read_binary(binaries, &binary, sought, fault);
    if (error)
        binary_free(&binary);
    else
        oom_unless(array_push(&binaries->list, binary));
    return error;
}

static bool add_if_binary(const char *path, void *context)
{
    struct binaries *binaries = context;
    struct fault fault = {0};
    int error = file_type_of(path) == FILE_BINARY ? add_file(binaries, path, NULL, &fault) : 0;

    if (error && error != -ENODATA)
        caveats_warn(binaries->caveats, "skipping %s: %s", path, fault_text(&fault, error));
    return true;
}

bool binaries_add_path(struct binaries *binaries, const char *path, bool may_be_empty)
{
    size_t before = binaries->list.count;
    struct fault fault = {0};
    int error = walk_folder(path, 0, add_if_binary, binaries);

    if (!error && binaries->list.count == before && !may_be_empty)
        log_warning("no program or library in %s has a coverage mapping", path);
    if (error == -ENOTDIR)
        error = add_file(binaries, path, NULL, &fault);
    if (error == -ENODATA)
        log_warning("%s has no coverage mapping; build it with gpuprof-cc and "
                    "-fprofile-instr-generate -fcoverage-mapping",
                    path);
    else if (error == -ENOEXEC)
        log_warning("%s is not a profile, a program or a library", path);
    else if (error)
        log_warning("cannot read %s: %s", path, fault_text(&fault, error));
    return !error || error == -ENODATA;
}

static bool mark_if_present(struct binaries *binaries, uint64_t identity)
{
    bool found = false;

    for (size_t i = 0; i < binaries->list.count; i++) {
        if (binaries->list.items[i].identity == identity)
            found = binaries->list.items[i].is_in_inventory = true;
    }
    return found;
}

/* 0 if the file is gone. */
static uint64_t identity_of(const char *path)
{
    uint64_t identity = 0;
    struct span bytes;

    if (!file_map(path, &bytes))
        host_file_identify(bytes, &identity);
    file_unmap(bytes);
    return identity;
}

static bool was_run(const struct inventory *inventory, uint64_t identity)
{
    for (size_t i = 0; i < inventory->binaries.count; i++)
        if (inventory->binaries.items[i].identity == identity)
            return true;
    return false;
}

void binaries_add_inventory(struct binaries *binaries, const struct inventory *inventory,
                            const struct sources *sources)
{
    struct buffer local = {0};

    for (size_t i = 0; i < inventory->binaries.count; i++) {
        const struct inventory_binary *wanted = &inventory->binaries.items[i];
        const char *path = wanted->path;
        uint64_t identity;

        if (mark_if_present(binaries, wanted->identity) || sources_excludes(sources, path))
            continue;
        identity = identity_of(path);
        if (identity != wanted->identity) {
            sources_locate(sources, path, &local);
            path = buffer_string(&local);
            identity = identity_of(path);
        }
        if (identity == wanted->identity) {
            add_file(binaries, path_for_display(path), NULL, &(struct fault){0});
            mark_if_present(binaries, identity);
        } else if (!was_run(inventory, identity)) {
            caveats_add(binaries->caveats, CAVEAT_WARNING,
                        "%s %s, so any device code of it that was never loaded is in no total%s",
                        path_for_display(path),
                        identity ? "has changed since the run" : "is not here",
                        identity ? "" : "; name it with --binary");
        }
    }
    buffer_free(&local);
}

bool binary_was_rebuilt(const struct binary *binary, const struct inventory *inventory)
{
    for (size_t i = 0; i < inventory->binaries.count && !binary->is_in_inventory; i++)
        if (!strcmp(file_base_name(inventory->binaries.items[i].path),
                    file_base_name(binary->path)))
            return true;
    return false;
}

/* Without a build ID, a second binary may match as well as the first, so the search goes on. */
static bool is_over(const struct search *search)
{
    for (size_t i = 0; i < search->profiles->list.count; i++) {
        const struct profile_group *group = &search->profiles->list.items[i];
        bool found = !needs_binary(group);

        for (size_t j = 0; j < search->binaries->list.count && !found; j++)
            found = group->build_id.size && binary_wrote(&search->binaries->list.items[j], group);
        if (!found)
            return false;
    }
    return true;
}

static bool try_file(const char *path, void *context)
{
    struct search *search = context;
    size_t before = search->binaries->list.count;

    if (file_type_of(path) == FILE_BINARY)
        add_file(search->binaries, path + (strncmp(path, "./", 2) ? 0 : 2), search->profiles,
                 &(struct fault){0});
    return --search->budget && (search->binaries->list.count == before || !is_over(search));
}

void binaries_search(struct binaries *binaries, const struct profiles *profiles)
{
    struct search search = {binaries, profiles, 0};
    struct buffer folder = {0};
    struct set folders = {0};

    oom_unless(set_add(&folders, span_of_string(".")) >= 0);
    for (size_t i = 0; i < profiles->list.count; i++) {
        const char *path = profiles->list.items[i].path;
        char *parent;

        buffer_truncate(&folder, 0);
        buffer_printf(&folder, "%.*s..", (int)(file_base_name(path) - path), path);
        parent = realpath(buffer_string(&folder), NULL);
        if (parent && parent[1] && needs_binary(&profiles->list.items[i]))
            oom_unless(set_add(&folders, span_of_string(parent)) >= 0);
        free(parent);
    }
    for (size_t i = 0; i < folders.members.count && !is_over(&search); i++) {
        search.budget = SEARCH_LIMIT;
        walk_folder(set_string(&folders, i), WALK_QUIETLY, try_file, &search);
    }
    buffer_free(&folder);
    set_free(&folders);
}

void binaries_free(struct binaries *binaries)
{
    for (size_t i = 0; i < binaries->list.count; i++)
        binary_free(&binaries->list.items[i]);
    free(binaries->list.items);
    set_free(&binaries->seen);
}
