#include "cli/gather.h"

#include "base/log.h"
#include "cli/cli.h"
#include "profile/mapping.h"

enum standing {
    STANDING_IDLE,     /* No profile is of it. */
    STANDING_RAN,      /* One is. */
    STANDING_DOUBTFUL, /* One seems to be, but cannot be used. */
};

struct gathering {
    struct catalog *catalog;
    const struct batches *batches;
    const struct binaries *binaries;
    unsigned sides;
    bool named;
    ARRAY(enum standing) standings;
    size_t orphans;
    const char *first_orphan;
};

static bool is_pgo(const struct batch *batch)
{
    return batch->counts.version & PROFILE_FLAG_IR;
}

/* Sets `rival` if a different binary fits as well. */
static const struct binary *find_writer(struct gathering *gathering, const struct batch *batch,
                                        const struct binary **rival)
{
    const struct binary *writer = NULL;

    for (size_t i = 0; i < gathering->binaries->list.count; i++) {
        const struct binary *binary = &gathering->binaries->list.items[i];

        if (!binary_wrote(binary, batch))
            continue;
        gathering->standings.items[i] = STANDING_RAN;
        if (writer && writer->mapping_hash != binary->mapping_hash)
            *rival = binary;
        writer = writer ? writer : binary;
    }
    return writer;
}

static void add_orphan(struct gathering *gathering, const struct batch *batch)
{
    const char *relative = NULL;

    for (size_t i = 0; i < gathering->binaries->list.count; i++) {
        if (gathering->standings.items[i] != STANDING_RAN &&
            binary_resembles(&gathering->binaries->list.items[i], batch)) {
            gathering->standings.items[i] = STANDING_DOUBTFUL;
            relative = relative ? relative : gathering->binaries->list.items[i].path;
        }
    }
    if (relative) {
        log_warning("skipping %s: it is from another build than %s; run the program again",
                    batch->path, relative);
        return;
    }
    if (!gathering->orphans)
        gathering->first_orphan = batch->path;
    gathering->orphans += batch->file_count;
    catalog_add_unmapped(gathering->catalog, batch, &gathering->batches->names);
}

static void add_host(struct gathering *gathering, const struct batch *batch)
{
    const struct binary *rival = NULL, *writer = find_writer(gathering, batch, &rival);

    if (is_pgo(batch))
        catalog_add_unmapped(gathering->catalog, batch, &gathering->batches->names);
    else if (!writer)
        add_orphan(gathering, batch);
    else if (rival)
        log_warning("skipping %s: it fits both %s and %s; link them with -Wl,--build-id",
                    batch->path, writer->path, rival->path);
    else
        catalog_add(gathering->catalog, SIDE_HOST, &writer->host, writer->path, batch);
}

/* A binary that was only found may be some other program, unless a profile is known to be its. */
static bool is_relevant(const struct gathering *gathering, size_t binary)
{
    return gathering->named || gathering->standings.items[binary] == STANDING_RAN;
}

static void add_device(struct gathering *gathering, const struct batch *batch)
{
    struct profile mapping = {0};
    struct buffer origin = {0};
    struct fault fault = {0};
    int error = 0;

    if (batch->mapping.size) {
        mapping_path(batch->path, &origin);
        error = mapping_read_object(buffer_span(&batch->mapping), &mapping, &fault);
    }
    if (error) {
        log_warning("skipping %s: %s", buffer_string(&origin), fault_text(&fault, error));
        profile_free(&mapping);
    }
    if (!mapping.covfun.members.count && !is_pgo(batch)) {
        buffer_truncate(&origin, 0);
        for (size_t i = 0; i < gathering->binaries->list.count; i++) {
            const struct binary *binary = &gathering->binaries->list.items[i];

            if (is_relevant(gathering, i) && binary->device.covfun.members.count) {
                buffer_append_string(&origin, origin.size ? "" : binary->path);
                cli_need(!profile_add(&mapping, &binary->device));
            }
        }
        if (!mapping.covfun.members.count)
            log_warning("%s has no coverage mapping beside it, so no lines are shown for it; name "
                        "the program, or build it with -fcoverage-mapping",
                        batch->path);
    }
    if (mapping.covfun.members.count && !is_pgo(batch))
        catalog_add(gathering->catalog, SIDE_DEVICE, &mapping, buffer_string(&origin), batch);
    else
        catalog_add_unmapped(gathering->catalog, batch, &gathering->batches->names);
    profile_free(&mapping);
    buffer_free(&origin);
}

/* What never ran shows at 0%. But without any host profile, the host's counts went elsewhere. */
static void add_idle_code(struct gathering *gathering, bool has_host_profile)
{
    for (size_t i = 0; i < gathering->binaries->list.count; i++) {
        const struct binary *binary = &gathering->binaries->list.items[i];

        if (!is_relevant(gathering, i))
            continue;
        if (gathering->sides & SIDE_DEVICE && gathering->standings.items[i] != STANDING_DOUBTFUL)
            catalog_add(gathering->catalog, SIDE_DEVICE, &binary->device, binary->path, NULL);
        if (gathering->sides & SIDE_HOST && has_host_profile &&
            gathering->standings.items[i] == STANDING_IDLE)
            catalog_add(gathering->catalog, SIDE_HOST, &binary->host, binary->path, NULL);
    }
}

void gather(struct catalog *catalog, const struct batches *batches, struct binaries *binaries,
            unsigned sides)
{
    struct gathering gathering = {catalog, batches, binaries, sides, .named = binaries->list.count};
    unsigned profiled = 0;

    if (!gathering.named)
        binaries_search(binaries, batches);
    cli_need(array_reset(&gathering.standings, binaries->list.count));
    for (size_t i = 0; i < batches->list.count; i++)
        find_writer(&gathering, &batches->list.items[i], &(const struct binary *){0});

    for (size_t i = 0; i < batches->list.count; i++) {
        const struct batch *batch = &batches->list.items[i];

        profiled |= batch->triple ? SIDE_DEVICE : is_pgo(batch) ? 0 : SIDE_HOST;
        if (batch->triple && sides & SIDE_DEVICE)
            add_device(&gathering, batch);
        else if (!batch->triple && sides & SIDE_HOST)
            add_host(&gathering, batch);
    }
    add_idle_code(&gathering, profiled & SIDE_HOST);
    if (gathering.orphans)
        log_warning(
            "no lines are shown for %zu host profile%s, such as %s: name the program or its "
            "build folder with --binary, or give --device",
            gathering.orphans, plural(gathering.orphans), gathering.first_orphan);
    for (size_t i = 0; i < binaries->list.count && sides & ~profiled & SIDE_DEVICE; i++) {
        if (is_relevant(&gathering, i) && binaries->list.items[i].device.covfun.members.count) {
            log_warning("there is no device profile, so the device code of %s shows as never run; "
                        "run it with gpuprof-exec",
                        binaries->list.items[i].path);
            break;
        }
    }
    catalog_finish(catalog);
    free(gathering.standings.items);
}
