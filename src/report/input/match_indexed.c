#include "report/input/match_indexed.h"

#include <dirent.h>

#include "base/file.h"
#include "base/oom.h"
#include "covmap/entry.h"
#include "profile/mapping.h"

struct mappings {
    struct profile all;
    struct buffer origin; /* The first file. */
    struct set functions; /* The key of each. */
};

static struct span key_of(uint64_t name_ref, uint64_t hash, uint64_t *key)
{
    *key = fingerprint_add(0, &(struct profile_record){.name_ref = name_ref, .hash = hash});
    return span_of(key, sizeof(*key));
}

static void add_mapping(struct mappings *mappings, const struct profile *mapping, const char *path)
{
    if (mapping->covfun.members.count && !mappings->origin.size)
        buffer_append_string(&mappings->origin, path);
    oom_unless(!profile_add(&mappings->all, mapping));
    for (size_t i = 0; i < mapping->covfun.members.count; i++) {
        struct mapping_entry entry = mapping_entry_decode(mapping->covfun.members.items[i]);
        uint64_t key;

        oom_unless(set_add(&mappings->functions, key_of(entry.name_ref, entry.hash, &key)) >= 0);
    }
}

static void add_object(struct mappings *mappings, const char *path, struct caveats *caveats)
{
    struct profile mapping = {0};
    struct fault fault = {0};
    struct span bytes;
    int error = file_map(path, &bytes);

    if (!error)
        error = mapping_read_object(bytes, &mapping, &fault);
    if (error)
        caveats_warn(caveats, "skipping %s: %s", path, fault_text(&fault, error));
    else
        add_mapping(mappings, &mapping, path);
    profile_free(&mapping);
    file_unmap(bytes);
}

static void add_objects_beside(struct mappings *mappings, const char *profile,
                               struct caveats *caveats)
{
    int size = (int)(file_base_name(profile) - profile), count;
    struct buffer path = {0};
    struct dirent **entries = NULL;

    buffer_printf(&path, "%.*s.", size, profile);
    count = scandir(buffer_string(&path), &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        buffer_truncate(&path, size);
        buffer_append_string(&path, entries[i]->d_name);
        if (span_ends_with(buffer_span(&path), MAPPING_SUFFIX))
            add_object(mappings, buffer_string(&path), caveats);
        free(entries[i]);
    }
    free(entries);
    buffer_free(&path);
}

static unsigned sides_that_have(const struct mappings *host, const struct mappings *device,
                                const struct profile_record *record)
{
    uint64_t storage;
    struct span key = key_of(record->name_ref, record->hash, &storage);

    return (set_find(&host->functions, key) >= 0 ? SIDE_HOST : 0) |
           (set_find(&device->functions, key) >= 0 ? SIDE_DEVICE : 0);
}

/* Where one record is the sum of both sides', the device gets it and the host gets zeros. */
static void add_host_beside_device(struct functions *functions, const struct profile_group *group,
                                   const struct mappings *host, const struct mappings *device)
{
    struct profile_group rest = {.path = group->path, .modified_ns = group->modified_ns};
    const struct profile *all = &group->counts;
    size_t shared = 0;

    for (size_t i = 0; i < all->records.count; i++) {
        const struct profile_record *record = &all->records.items[i];
        bool own = sides_that_have(host, device, record) != (SIDE_HOST | SIDE_DEVICE);

        shared += !own;
        oom_unless(!profile_append(
            &rest.counts, *record, own ? all->counters.items + record->first_counter : NULL, NULL,
            own && record->bitmap_size ? all->bitmap.items + record->first_bitmap_byte : NULL));
    }
    functions_add(functions, SIDE_HOST, &host->all, buffer_string(&host->origin), &rest);
    if (shared)
        caveats_add(functions->caveats, CAVEAT_APPROXIMATE,
                    "%s has one count for the host and the device in %zu function%s, which is "
                    "shown as the device's",
                    group->path, shared, plural(shared));
    profile_free(&rest.counts);
}

static void mappings_free(struct mappings *mappings)
{
    profile_free(&mappings->all);
    buffer_free(&mappings->origin);
    set_free(&mappings->functions);
}

void match_indexed(struct functions *functions, const struct profile_group *group,
                   const struct name_index *names, const struct set *objects,
                   const struct binaries *binaries, unsigned sides)
{
    struct mappings host = {0}, device = {0};
    unsigned counted = 0, either = 0;

    for (size_t i = 0; i < objects->members.count; i++)
        add_object(&device, set_string(objects, i), functions->caveats);
    for (size_t i = 0; i < binaries->list.count; i++) {
        const struct binary *binary = &binaries->list.items[i];

        add_mapping(&host, &binary->host, binary->path);
        if (!objects->members.count)
            add_mapping(&device, &binary->device, binary->path);
    }
    if (!objects->members.count && !binaries->list.count)
        add_objects_beside(&device, group->path, functions->caveats);

    /* It is of each side that alone has one of its functions. */
    for (size_t i = 0; i < group->counts.records.count; i++) {
        unsigned having = sides_that_have(&host, &device, &group->counts.records.items[i]);

        either |= having;
        counted |= having == (SIDE_HOST | SIDE_DEVICE) ? 0 : having;
    }
    counted = counted ? counted : either & SIDE_DEVICE;
    functions->profiled |= counted;
    if (counted & sides & SIDE_DEVICE)
        functions_add(functions, SIDE_DEVICE, &device.all, buffer_string(&device.origin), group);
    if (counted == (SIDE_HOST | SIDE_DEVICE) && sides & SIDE_HOST)
        add_host_beside_device(functions, group, &host, &device);
    else if (counted & sides & SIDE_HOST)
        functions_add(functions, SIDE_HOST, &host.all, buffer_string(&host.origin), group);

    if (!counted && !(group->counts.version & PROFILE_FLAG_IR))
        caveats_warn(functions->caveats,
                     "no lines are shown for %s: name the mapping objects (" MAPPING_SUFFIX
                     ") or the program that it is from",
                     group->path);
    if (!counted)
        functions_add_unmapped(functions, group, names);
    mappings_free(&host);
    mappings_free(&device);
}
