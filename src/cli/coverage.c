#include "cli/coverage.h"

#include <limits.h>

#include "base/hash.h"
#include "base/log.h"
#include "cli/cli.h"
#include "profile/mapping.h"
#include "profile/raw.h"

/* What llvm-cov is given: one mapping object and one profile, for all functions. */
struct stage {
    struct profile profile;
    struct buffer names, bytes, map;
    ARRAY(uint64_t) counts;
    uint64_t files_ref;
};

/* llvm-cov takes "FILE:" off a function's name again, but only after telling functions apart. */
static uint64_t stage_name(struct stage *stage, const char *path, const struct function *function)
{
    size_t start;

    if (stage->names.size)
        buffer_append(&stage->names, "\1", 1);
    start = stage->names.size;
    buffer_printf(&stage->names, "%s:", path);
    if (function->variant)
        buffer_printf(&stage->names, "%u:", function->variant + 1);
    buffer_append_string(&stage->names, function->name);
    return hash_md5(span_skip(buffer_span(&stage->names), start));
}

static void stage_function(struct stage *stage, const char *path, const struct function *function)
{
    struct profile_record record = {
        .name_ref = stage_name(stage, path, function),
        .hash = function->hash,
        .counter_count = function->counters.count,
        .bitmap_size = function->bitmap.count,
    };

    buffer_truncate(&stage->map, 0);
    buffer_truncate(&stage->bytes, 0);
    region_map_encode(&function->map, &stage->map);
    mapping_entry_encode(&(struct mapping_entry){record.name_ref, record.hash, stage->files_ref,
                                                 buffer_span(&stage->map)},
                         &stage->bytes);
    cli_need(!stage->map.failed && !stage->bytes.failed &&
             set_add(&stage->profile.covfun, buffer_span(&stage->bytes)) >= 0 &&
             array_reset(&stage->counts, record.counter_count));
    for (size_t i = 0; i < record.counter_count; i++)
        stage->counts.items[i] = function->counters.items[i].count;
    if (record.counter_count)
        cli_need(!profile_append(&stage->profile, record, stage->counts.items, NULL,
                                 function->bitmap.items));
}

static void stage_catalog(const struct catalog *catalog, uint32_t format, struct buffer *object,
                          struct buffer *raw)
{
    /* llvm-profdata refuses a profile without functions, and there may be none that ran. */
    static const char filler[] = "gpuprof.none";
    struct stage stage = {.profile.version = format};

    buffer_append_string(&stage.names, filler);
    stage.files_ref = file_list_encode(&catalog->sources.paths, &stage.bytes);
    cli_need(set_add(&stage.profile.covmap, buffer_span(&stage.bytes)) >= 0 &&
             !profile_append(&stage.profile,
                             (struct profile_record){.name_ref = hash_md5(span_of_string(filler)),
                                                     .counter_count = 1},
                             NULL, NULL, NULL));
    for (size_t i = 0; i < catalog->functions.count; i++) {
        const char *path = function_path(catalog, &catalog->functions.items[i]);

        if (path)
            stage_function(&stage, path, &catalog->functions.items[i]);
    }
    buffer_truncate(&stage.bytes, 0);
    names_append_blob(&stage.bytes, buffer_span(&stage.names));
    cli_need(!stage.names.failed && !stage.bytes.failed &&
             set_add(&stage.profile.names, buffer_span(&stage.bytes)) >= 0 &&
             !mapping_write_object(&stage.profile, object) &&
             !raw_write(&stage.profile, format, NULL, raw));

    profile_free(&stage.profile);
    buffer_free(&stage.names);
    buffer_free(&stage.bytes);
    buffer_free(&stage.map);
    free(stage.counts.items);
}

/* Hidden files have no functions left, but llvm-cov would list those whose macros are used. */
static void survey_catalog(struct coverage *coverage, const struct catalog *catalog)
{
    struct set done = {0};

    for (size_t i = 0; i < catalog->functions.count; i++) {
        const struct region_map *map = &catalog->functions.items[i].map;

        for (size_t j = 0; j < map->regions.count; j++)
            coverage->has_mcdc |= map->regions.items[j].kind == REGION_DECISION;
        for (size_t j = 1; j < map->files.count; j++) {
            const char *path = set_string(&catalog->sources.paths, map->files.items[j]);

            if (!catalog->sources.hidden.items[map->files.items[j]] ||
                set_find(&done, span_of_string(path)) >= 0)
                continue;
            cli_need(set_add(&done, span_of_string(path)) >= 0);
            buffer_append_string(&coverage->hidden, coverage->hidden.size ? "|^" : "^");
            for (; *path; path++)
                buffer_printf(&coverage->hidden, "%s%c",
                              strchr("\\^$.|?*+()[]{}", *path) ? "\\" : "", *path);
            buffer_append_string(&coverage->hidden, "$");
        }
    }
    set_free(&done);
}

bool coverage_open(struct coverage *coverage, const struct catalog *catalog)
{
    struct buffer object = {0}, raw = {0};
    struct llvm_tool profdata = {0};
    struct fault fault = {0};
    /* llvm-cov reads the indexed profiles of its own release and of older ones. */
    bool done = !llvm_find("llvm-cov", INT_MAX, &coverage->tool, &fault) &&
                !llvm_find("llvm-profdata", coverage->tool.release, &profdata, &fault);

    if (done) {
        survey_catalog(coverage, catalog);
        stage_catalog(catalog, llvm_raw_format(&profdata), &object, &raw);
        done = scratch_create(&coverage->object, buffer_span(&object)) &&
               llvm_index(&profdata, buffer_span(&raw), &coverage->profile);
    } else {
        log_warning("%s", fault.text);
    }
    buffer_free(&object);
    buffer_free(&raw);
    buffer_free(&profdata.path);
    return done;
}

void coverage_close(struct coverage *coverage)
{
    buffer_free(&coverage->tool.path);
    scratch_close(&coverage->object);
    scratch_close(&coverage->profile);
    buffer_free(&coverage->hidden);
    buffer_free(&coverage->lcov);
    free(coverage->files.items);
    free(coverage->lines.items);
    set_free(&coverage->paths);
}

void coverage_command(const struct coverage *coverage, const char *action, struct command *command)
{
    command_add_all(command, buffer_string(&coverage->tool.path), action, coverage->object.path,
                    "--instr-profile", coverage->profile.path, NULL);
    if (coverage->hidden.size)
        command_add_all(command, "--ignore-filename-regex", buffer_string(&coverage->hidden), NULL);
}

static bool export(const struct coverage *coverage, const char *option, struct buffer *out)
{
    struct command command = {0};
    bool done;

    coverage_command(coverage, "export", &command);
    command_add(&command, option);
    done = llvm_run(&command, out);
    command_free(&command);
    return done;
}

bool coverage_export_lcov(struct coverage *coverage)
{
    return coverage->lcov.size || export(coverage, "--format=lcov", &coverage->lcov);
}

bool coverage_export_json(const struct coverage *coverage, bool summary_only, struct buffer *json)
{
    return export(coverage, summary_only ? "--summary-only" : "--format=text", json);
}
