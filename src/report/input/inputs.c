#include "report/input/inputs.h"

#include "base/file.h"
#include "base/log.h"
#include "base/oom.h"
#include "profile/indexed.h"
#include "profile/mapping.h"
#include "report/input/gcov.h"
#include "report/input/mapped.h"
#include "report/input/match.h"
#include "report/input/match_indexed.h"
#include "report/input/mcdc.h"
#include "report/input/no_data.h"
#include "report/input/targets.h"
#include "report/input/tracefile.h"
#include "report/input/unmeasured.h"
#include "report/input/variants.h"
#include "report/walk.h"

static void add_path(struct set *set, const char *path)
{
    oom_unless(set_add(set, span_of_string(path)) >= 0);
}

/* NULL for a folder or any other file, which the profiles' reader takes or explains. */
static struct set *list_for(struct inputs *inputs, const char *path)
{
    struct set *list = NULL;
    struct span bytes;

    if (file_type_of(path) == FILE_PROFILE || file_map(path, &bytes))
        return NULL;
    if (span_starts_with(bytes, "\177ELF") && span_ends_with(span_of_string(path), MAPPING_SUFFIX))
        list = &inputs->mapping_objects;
    else if (span_starts_with(bytes, "\177ELF") || span_starts_with(bytes, "!<arch>\n"))
        list = &inputs->binary_paths;
    else if (indexed_has_magic(bytes))
        list = &inputs->indexed;
    else if (tracefile_matches(bytes))
        list = &inputs->tracefiles;
    file_unmap(bytes);
    return list;
}

/* Whether the path is gcov data, or a folder that has some. */
static bool find_gcov_data(struct inputs *inputs, const char *path)
{
    bool found = gcov_find(&inputs->gcov_notes, path);

    if (found && !gcov_is_named(path)) {
        add_path(&inputs->build_folders, path);
        add_path(&inputs->binary_paths, path);
    }
    return found;
}

static bool find_path(struct inputs *inputs, struct set *seen, const char *path)
{
    struct set *list = list_for(inputs, path);
    struct stat status;

    if (list) {
        if (stat(path, &status) < 0 || file_is_new(seen, &status))
            add_path(list, path);
        add_path(&inputs->files, path);
        return true;
    }
    if (find_gcov_data(inputs, path))
        return gcov_is_named(path) || profiles_add_path(&inputs->profiles, path, true);
    inputs->names_profiles = true;
    return profiles_add_path(&inputs->profiles, path, false);
}

static bool has_other_counts(const struct inputs *inputs)
{
    return inputs->indexed.members.count || inputs->gcov_notes.members.count ||
           inputs->tracefiles.members.count;
}

bool inputs_find(struct inputs *inputs, const struct report_options *options)
{
    struct set seen = {0};
    bool done = true;

    inputs->profiles.keep_earlier = options->earlier_runs;
    inputs->profiles.keep_mappings = options->sides & SIDE_DEVICE;
    inputs->profiles.host_only = !(options->sides & SIDE_DEVICE);
    for (char **path = options->paths; *path && done; path++)
        done = find_path(inputs, &seen, *path);
    set_free(&seen);
    for (size_t i = 0; i < options->binaries.count; i++)
        if (!find_gcov_data(inputs, options->binaries.items[i]))
            add_path(&inputs->binary_paths, options->binaries.items[i]);
    oom_unless(!set_add_all(&inputs->files, &inputs->profiles.paths) &&
               !set_add_all(&inputs->files, &inputs->gcov_notes));

    if (done && !inputs->names_profiles && !inputs->profiles.paths.members.count &&
        !has_other_counts(inputs)) {
        log_warning("only binaries were named; add the folder of profiles");
        return false;
    }
    return done;
}

static bool read_profiles(struct inputs *inputs)
{
    struct profiles *profiles = &inputs->profiles;
    bool expected = inputs->names_profiles || profiles->paths.members.count;

    /* Were the host's counts to stand in for missing profiles, they would pass for the whole. */
    if (!profiles_read(profiles) && expected && !(profiles->host_only && has_other_counts(inputs)))
        return false;
    oom_unless(!inventory_read(&inputs->inventory, &profiles->names));
    return true;
}

static bool read_binaries(struct inputs *inputs)
{
    inputs->binaries.keep_unmapped = inputs->inventory.settings.count;
    for (size_t i = 0; i < inputs->binary_paths.members.count; i++) {
        const char *path = set_string(&inputs->binary_paths, i);

        if (!binaries_add_path(&inputs->binaries, path,
                               set_find(&inputs->build_folders, span_of_string(path)) >= 0))
            return false;
    }
    return true;
}

static bool read_indexed(struct inputs *inputs, const char *path, unsigned sides)
{
    struct profile_group group = {0};
    bool done = profiles_read_indexed(&inputs->profiles, path, &group);

    if (done)
        match_indexed(&inputs->functions, &group, &inputs->profiles.names, &inputs->mapping_objects,
                      &inputs->binaries, sides);
    profile_group_free(&group);
    return done;
}

/* As far as can be told, gpuprof-cc built it all. */
static bool has_only_own_device_code(const struct inputs *inputs)
{
    for (size_t i = 0; i < inputs->profiles.list.count; i++)
        if (inputs->profiles.list.items[i].triple && !inputs->profiles.list.items[i].ours)
            return false;
    return !inputs->inventory.has_stock_openmp && !inputs->indexed.members.count;
}

static bool add_mapped_counts(struct inputs *inputs, const struct report_options *options,
                              struct model *model)
{
    for (size_t i = 0; i < inputs->indexed.members.count; i++)
        if (!read_indexed(inputs, set_string(&inputs->indexed, i), options->sides))
            return false;
    if (inputs->mapping_objects.members.count && !inputs->indexed.members.count)
        log_warning("%s is of use only with a .profdata; a .profraw takes the mapping beside it",
                    set_string(&inputs->mapping_objects, 0));
    match_profiles(&inputs->functions, &inputs->profiles, &inputs->inventory, &inputs->binaries,
                   options->sides);
    unmeasured_mark(&inputs->functions, has_only_own_device_code(inputs));
    for (size_t i = 0; options->exact && i < inputs->functions.list.count; i++)
        inputs->functions.list.items[i].is_redundant |= inputs->functions.list.items[i].optimised;
    variants_resolve(&inputs->functions);
    mapped_add_functions(model, &inputs->functions);
    if (options->sides & SIDE_DEVICE) {
        mapped_add_kernels(model, &inputs->profiles);
        targets_add(model, &inputs->profiles);
    }
    if (!options->divergence)
        mcdc_add(model, &inputs->functions);
    return true;
}

static bool add_listed_counts(struct inputs *inputs, unsigned sides, struct model *model)
{
    struct caveats *caveats = &inputs->profiles.caveats;
    bool done = true;

    if (!(sides & SIDE_HOST)) {
        if (inputs->tracefiles.members.count)
            log_warning("leaving out %s: a tracefile's counts are taken for the host's",
                        set_string(&inputs->tracefiles, 0));
        return true;
    }
    for (size_t i = 0; i < inputs->tracefiles.members.count && done; i++)
        done = tracefile_add(model, set_string(&inputs->tracefiles, i), caveats);
    return done && gcov_add(model, &inputs->gcov_notes, caveats);
}

bool inputs_add_to_model(struct inputs *inputs, const struct report_options *options,
                         struct model *model)
{
    bool done;

    inputs->binaries.caveats = inputs->functions.caveats = &inputs->profiles.caveats;
    inputs->functions.sources = model->sources;
    inputs->functions.per_program = options->per_program;
    done = read_profiles(inputs) && read_binaries(inputs) &&
           add_mapped_counts(inputs, options, model) &&
           add_listed_counts(inputs, options->sides, model);
    for (size_t i = 0; i < options->source_folders.count && done; i++)
        done = no_data_add_folder(model, options->source_folders.items[i], options->sides);
    return done;
}

void inputs_free(struct inputs *inputs)
{
    functions_free(&inputs->functions);
    binaries_free(&inputs->binaries);
    inventory_free(&inputs->inventory);
    profiles_free(&inputs->profiles);
    set_free(&inputs->binary_paths);
    set_free(&inputs->indexed);
    set_free(&inputs->mapping_objects);
    set_free(&inputs->gcov_notes);
    set_free(&inputs->tracefiles);
    set_free(&inputs->build_folders);
    set_free(&inputs->files);
}
