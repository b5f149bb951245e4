#include "report/input/llvm_cov.h"

#include <limits.h>

#include "base/hash.h"
#include "base/log.h"
#include "base/oom.h"
#include "covmap/entry.h"
#include "covmap/file_list.h"
#include "profile/mapping.h"
#include "profile/raw.h"
#include "report/input/terms.h"

/* What llvm-cov is given: one mapping object and one profile, for all functions. */
struct stage {
    struct profile profile;
    struct buffer names, bytes, map;
    ARRAY(uint64_t) counts;
    ARRAY(struct region) regions;
    struct terms terms;
    uint64_t files_ref;
};

bool function_has_decisions(const struct function *function)
{
    for (size_t i = 0; i < function->map.regions.count; i++)
        if (function->map.regions.items[i].kind == REGION_DECISION)
            return true;
    return false;
}

/* llvm-cov would print a count that is not true, so text that has one is skipped. */
static void encode_measured_regions(struct stage *stage, const struct function *function)
{
    struct region_map map = function->map;

    terms_open(&stage->terms, function);
    stage->regions.count = 0;
    for (size_t i = 0; i < map.regions.count; i++) {
        const struct region *own = &map.regions.items[i];
        struct region region = *own;

        if (terms_count(&stage->terms, own, 0).unmeasured ||
            terms_count(&stage->terms, own, 1).unmeasured) {
            region.terms[0] = region.terms[1] = TERM_ZERO;
            if (region.kind == REGION_CODE || region.kind == REGION_GAP)
                region.kind = REGION_SKIPPED;
        }
        oom_unless(array_push(&stage->regions, region));
    }
    map.regions.items = stage->regions.items;
    region_map_encode(&map, FILE_LIST_FIRST_FILE, &stage->map);
}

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
    encode_measured_regions(stage, function);
    mapping_entry_encode(&(struct mapping_entry){record.name_ref, record.hash, stage->files_ref,
                                                 buffer_span(&stage->map)},
                         &stage->bytes);
    oom_unless(!stage->map.failed && !stage->bytes.failed &&
               set_add(&stage->profile.covfun, buffer_span(&stage->bytes)) >= 0 &&
               array_reset(&stage->counts, record.counter_count));
    for (size_t i = 0; i < record.counter_count; i++)
        stage->counts.items[i] = counter_count(function->counters.items[i]).all;
    if (record.counter_count)
        oom_unless(!profile_append(&stage->profile, record, stage->counts.items, NULL,
                                   function->bitmap.items));
}

static void stage_functions(const struct functions *functions, bool only_mcdc, uint32_t format,
                            struct buffer *object, struct buffer *raw)
{
    /* llvm-profdata refuses a profile without functions, and there may be none that ran. */
    static const char filler[] = "gpuprof.none";
    struct stage stage = {.profile.version = format};

    buffer_append_string(&stage.names, filler);
    stage.files_ref = file_list_encode(functions->sources->paths.members.items,
                                       functions->sources->paths.members.count, &stage.bytes);
    oom_unless(set_add(&stage.profile.covmap, buffer_span(&stage.bytes)) >= 0 &&
               !profile_append(&stage.profile,
                               (struct profile_record){.name_ref = hash_md5(span_of_string(filler)),
                                                       .counter_count = 1},
                               NULL, NULL, NULL));
    for (size_t i = 0; i < functions->list.count; i++) {
        const struct function *function = &functions->list.items[i];
        const char *path = function_path(functions, function);

        if (path && !function_is_hidden(functions, function) &&
            (!only_mcdc || function_has_decisions(function)))
            stage_function(&stage, path, function);
    }
    buffer_truncate(&stage.bytes, 0);
    names_append_blob(&stage.bytes, buffer_span(&stage.names));
    oom_unless(!stage.names.failed && !stage.bytes.failed &&
               set_add(&stage.profile.names, buffer_span(&stage.bytes)) >= 0 &&
               !mapping_write_object(&stage.profile, object) &&
               !raw_write(&stage.profile, format, NULL, raw));

    profile_free(&stage.profile);
    buffer_free(&stage.names);
    buffer_free(&stage.bytes);
    buffer_free(&stage.map);
    free(stage.counts.items);
    free(stage.regions.items);
    terms_close(&stage.terms);
}

/* The functions of hidden files are left out, but llvm-cov would list those whose macros are used.
 */
static void note_mcdc_and_hidden_files(struct llvm_cov *cov, const struct functions *functions)
{
    struct set done = {0};

    for (size_t i = 0; i < functions->list.count; i++) {
        const struct region_map *map = &functions->list.items[i].map;

        if (function_is_hidden(functions, &functions->list.items[i]))
            continue;
        cov->has_mcdc |= function_has_decisions(&functions->list.items[i]);
        for (size_t j = 1; j < map->files.count; j++) {
            const char *path = set_string(&functions->sources->paths, map->files.items[j]);

            if (!functions->sources->hidden.items[map->files.items[j]] ||
                set_find(&done, span_of_string(path)) >= 0)
                continue;
            oom_unless(set_add(&done, span_of_string(path)) >= 0);
            buffer_append_string(&cov->hidden, cov->hidden.size ? "|^" : "^");
            for (; *path; path++)
                buffer_printf(&cov->hidden, "%s%c", strchr("\\^$.|?*+()[]{}", *path) ? "\\" : "",
                              *path);
            buffer_append_string(&cov->hidden, "$");
        }
    }
    set_free(&done);
}

bool llvm_cov_open(struct llvm_cov *cov, const struct functions *functions, bool only_mcdc,
                   struct fault *fault)
{
    struct buffer object = {0}, raw = {0};
    struct llvm_tool profdata = {0};
    /* llvm-cov reads the indexed profiles of its own release and of older ones. */
    bool done = !llvm_find("llvm-cov", INT_MAX, &cov->tool, fault) &&
                !llvm_find("llvm-profdata", cov->tool.release, &profdata, fault);

    if (done) {
        note_mcdc_and_hidden_files(cov, functions);
        stage_functions(functions, only_mcdc, llvm_raw_format(&profdata), &object, &raw);
        done = scratch_create(&cov->object, buffer_span(&object)) &&
               llvm_index(&profdata, buffer_span(&raw), &cov->profile);
    }
    buffer_free(&object);
    buffer_free(&raw);
    buffer_free(&profdata.path);
    return done;
}

void llvm_cov_close(struct llvm_cov *cov)
{
    buffer_free(&cov->tool.path);
    scratch_close(&cov->object);
    scratch_close(&cov->profile);
    buffer_free(&cov->hidden);
    *cov = (struct llvm_cov){0};
}

void llvm_cov_command(const struct llvm_cov *cov, const char *action, struct command *command)
{
    command_add_all(command, buffer_string(&cov->tool.path), action, cov->object.path,
                    "--instr-profile", cov->profile.path, NULL);
    if (cov->hidden.size)
        command_add_all(command, "--ignore-filename-regex", buffer_string(&cov->hidden), NULL);
}

bool llvm_cov_export(const struct llvm_cov *cov, bool files_only, struct buffer *json)
{
    struct command command = {0};
    bool done;

    llvm_cov_command(cov, "export", &command);
    if (files_only)
        command_add_all(&command, "--skip-functions", "--skip-expansions", NULL);
    done = llvm_run(&command, json);
    command_free(&command);
    return done;
}
