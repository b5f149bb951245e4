#include "report/input/match.h"

#include "base/log.h"
#include "base/oom.h"
#include "profile/load_time.h"
#include "profile/mapping.h"
#include "report/input/never_loaded.h"

enum evidence {
    EVIDENCE_NONE,     /* No profile is of it. */
    EVIDENCE_RAN,      /* One is. */
    EVIDENCE_DOUBTFUL, /* One seems to be, but cannot be used. */
};

struct matching {
    struct functions *functions;
    const struct profiles *profiles;
    const struct inventory *inventory;
    const struct binaries *binaries;
    unsigned sides;
    size_t named; /* How many of the first binaries were named. */
    ARRAY(enum evidence) evidence;
    size_t unmatched;
    const char *first_unmatched;
};

static bool is_pgo(const struct profile_group *group)
{
    return group->counts.version & PROFILE_FLAG_IR;
}

/* Sets `other_writer` if a different binary fits as well. */
static const struct binary *find_writer(struct matching *matching,
                                        const struct profile_group *group,
                                        const struct binary **other_writer)
{
    const struct binary *writer = NULL;

    for (size_t i = 0; i < matching->binaries->list.count; i++) {
        const struct binary *binary = &matching->binaries->list.items[i];

        if (!binary_wrote(binary, group))
            continue;
        matching->evidence.items[i] = EVIDENCE_RAN;
        if (writer && writer->mapping_hash != binary->mapping_hash)
            *other_writer = binary;
        writer = writer ? writer : binary;
    }
    return writer;
}

static void add_unmatched(struct matching *matching, const struct profile_group *group)
{
    const char *relative = NULL;

    for (size_t i = 0; i < matching->binaries->list.count; i++) {
        if (matching->evidence.items[i] != EVIDENCE_RAN &&
            binary_resembles(&matching->binaries->list.items[i], group)) {
            matching->evidence.items[i] = EVIDENCE_DOUBTFUL;
            relative = relative ? relative : matching->binaries->list.items[i].path;
        }
    }
    if (relative) {
        caveats_warn(matching->functions->caveats,
                     "skipping %s: it is from another build than %s; run the program again",
                     group->path, relative);
        return;
    }
    if (!matching->unmatched)
        matching->first_unmatched = group->path;
    matching->unmatched += group->file_count;
    functions_add_unmapped(matching->functions, group, &matching->profiles->names);
}

static void add_host(struct matching *matching, const struct profile_group *group)
{
    const struct binary *other_writer = NULL, *writer = find_writer(matching, group, &other_writer);

    if (is_pgo(group))
        functions_add_unmapped(matching->functions, group, &matching->profiles->names);
    else if (!writer)
        add_unmatched(matching, group);
    else if (other_writer)
        caveats_warn(matching->functions->caveats,
                     "skipping %s: it fits both %s and %s; link them with -Wl,--build-id",
                     group->path, writer->path, other_writer->path);
    else
        functions_add(matching->functions, SIDE_HOST, &writer->host, writer->path, group);
}

/* A binary that was only found may be some other program, unless a profile is known to be its. */
static bool is_relevant(const struct matching *matching, size_t binary)
{
    return binary < matching->named || matching->binaries->list.items[binary].is_in_inventory ||
           matching->evidence.items[binary] == EVIDENCE_RAN;
}

static bool has_only_totals(const struct profile_group *group)
{
    for (size_t i = 0; i < group->counts.records.count; i++)
        if (group->counts.records.items[i].hash != LOAD_TIME_HASH_MARK)
            return false;
    return group->counts.records.count;
}

static void add_device(struct matching *matching, const struct profile_group *group)
{
    struct profile mapping = {0};
    struct buffer origin = {0};
    struct fault fault = {0};
    int error = 0;

    if (group->mapping.size) {
        mapping_path(group->path, &origin);
        error = mapping_read_object(buffer_span(&group->mapping), &mapping, &fault);
    }
    if (error) {
        caveats_warn(matching->functions->caveats, "skipping %s: %s", buffer_string(&origin),
                     fault_text(&fault, error));
        profile_free(&mapping);
    }
    if (!mapping.covfun.members.count && !is_pgo(group)) {
        buffer_truncate(&origin, 0);
        for (size_t i = 0; i < matching->binaries->list.count; i++) {
            const struct binary *binary = &matching->binaries->list.items[i];

            if (is_relevant(matching, i) && binary->device.covfun.members.count) {
                buffer_append_string(&origin, origin.size ? "" : binary->path);
                oom_unless(!profile_add(&mapping, &binary->device));
            }
        }
        if (!mapping.covfun.members.count && has_only_totals(group))
            caveats_add(matching->functions->caveats, CAVEAT_WARNING,
                        "the code that %s counts has no source lines; if nvcc built it, -lineinfo "
                        "adds them",
                        group->path);
        else if (!mapping.covfun.members.count)
            caveats_warn(matching->functions->caveats,
                         "%s has no coverage mapping beside it, so no lines are shown for it; name "
                         "the program, or build it with -fcoverage-mapping",
                         group->path);
    }
    if (mapping.covfun.members.count && !is_pgo(group))
        functions_add(matching->functions, SIDE_DEVICE, &mapping, buffer_string(&origin), group);
    else
        functions_add_unmapped(matching->functions, group, &matching->profiles->names);
    profile_free(&mapping);
    buffer_free(&origin);
}

static void add_idle_device_code(struct matching *matching, const struct binary *binary)
{
    struct profile unloaded = {0};

    functions_add(matching->functions, SIDE_DEVICE, &binary->device, binary->path, NULL);
    if (binary->identity && !binary_was_rebuilt(binary, matching->inventory))
        never_loaded_map(binary->path, matching->inventory, &unloaded,
                         matching->functions->caveats);
    functions_add(matching->functions, SIDE_DEVICE, &unloaded, binary->path, NULL);
    profile_free(&unloaded);
}

/* What never ran shows at 0%. But without any host profile, the host's counts went elsewhere. */
static void add_idle_code(struct matching *matching, bool has_host_profile)
{
    for (size_t i = 0; i < matching->binaries->list.count; i++) {
        const struct binary *binary = &matching->binaries->list.items[i];

        if (!is_relevant(matching, i))
            continue;
        if (matching->sides & SIDE_DEVICE && matching->evidence.items[i] != EVIDENCE_DOUBTFUL)
            add_idle_device_code(matching, binary);
        if (matching->sides & SIDE_HOST && has_host_profile &&
            matching->evidence.items[i] == EVIDENCE_NONE)
            functions_add(matching->functions, SIDE_HOST, &binary->host, binary->path, NULL);
    }
}

void match_profiles(struct functions *functions, const struct profiles *profiles,
                    const struct inventory *inventory, struct binaries *binaries, unsigned sides)
{
    struct matching matching = {functions, profiles, inventory,
                                binaries,  sides,    .named = binaries->list.count};

    if (sides & SIDE_DEVICE)
        binaries_add_inventory(binaries, inventory, functions->sources);
    if (!matching.named)
        binaries_search(binaries, profiles);
    oom_unless(array_reset(&matching.evidence, binaries->list.count));
    for (size_t i = 0; i < profiles->list.count; i++)
        find_writer(&matching, &profiles->list.items[i], &(const struct binary *){0});

    for (size_t i = 0; i < profiles->list.count; i++) {
        const struct profile_group *group = &profiles->list.items[i];

        functions->profiled |= group->triple ? SIDE_DEVICE : is_pgo(group) ? 0 : SIDE_HOST;
        if (group->triple && sides & SIDE_DEVICE)
            add_device(&matching, group);
        else if (!group->triple && sides & SIDE_HOST)
            add_host(&matching, group);
    }
    add_idle_code(&matching, functions->profiled & SIDE_HOST);
    if (matching.unmatched)
        caveats_warn(
            functions->caveats,
            "no lines are shown for %zu host profile%s, such as %s: name the program or its "
            "build folder with --binary, or give --device",
            matching.unmatched, plural(matching.unmatched), matching.first_unmatched);
    for (size_t i = 0; i < binaries->list.count && sides & ~functions->profiled & SIDE_DEVICE;
         i++) {
        if (is_relevant(&matching, i) && binaries->list.items[i].device.covfun.members.count) {
            caveats_warn(functions->caveats,
                         "there is no device profile, so the device code of %s shows as never run; "
                         "run it with gpuprof-exec",
                         binaries->list.items[i].path);
            break;
        }
    }
    free(matching.evidence.items);
}
