#include "cc/clang/omp_regions.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/oom.h"
#include "cc/clang/increments.h"
#include "cc/clang/job.h"
#include "cc/clang/omp_count.h"
#include "cc/clang/omp_lines.h"
#include "covmap/holes.h"

static int count_directive(struct family *family, const struct directive *directive,
                           struct span function)
{
    struct buffer name = {0};
    int error;

    buffer_printf(&name, "%s:%.*s.omp_%s_l%u", family->unit->name, SPAN_FORMAT(function),
                  directive->is_target ? "target" : directive->name, directive->first);
    oom_unless(!name.failed);
    error = omp_count_region(family, directive, buffer_string(&name), directive->is_target);
    buffer_free(&name);
    return error;
}

static void remove_mappings(struct family *family, size_t first_member)
{
    for (size_t i = first_member; i < family->members.count; i++) {
        LLVMValueRef entry = family->members.items[i].entry;
        LLVMValueRef mapping = entry ? mappings_find(&family->unit->mappings, entry) : NULL;

        if (mapping)
            mappings_remove(&family->unit->mappings, mapping);
    }
}

static void leave_out(struct family *family)
{
    if (!family->unit->warned)
        log_warning("%s: %.*s is left out of coverage, since its OpenMP directives are not in the "
                    "text of its own file",
                    family->unit->name, SPAN_FORMAT(llvm_name(family->root)));
    family->unit->warned = true;
    remove_mappings(family, 0);
}

static bool is_placed(const struct family *family)
{
    return !family->has_stranger && family->listed_as != NONE;
}

static bool has_mappings(const struct family *family)
{
    for (size_t i = 0; i < family->members.count; i++)
        if (family->members.items[i].entry &&
            mappings_find(&family->unit->mappings, family->members.items[i].entry))
            return true;
    return false;
}

/* One of several directives on a line may be the kernel's. So may a metadirective. */
static struct directive *directive_of_kernel(const struct family *family)
{
    const struct omp_source *source = family->unit->source;
    uint32_t line = omp_kernel_line(family->root, NULL);

    for (size_t i = 0; i < source->directives.count; i++) {
        struct directive *directive = &source->directives.items[i];

        if (directive->is_target && directive->file == family->file && directive->first == line)
            return directive;
    }
    return omp_family_directive_at(family, line);
}

static int count_kernel(struct family *family)
{
    struct directive *directive = directive_of_kernel(family);
    struct span function = {0};
    int error;

    omp_family_gather(family, directive);
    if (!has_mappings(family))
        return 0;
    if (!directive || !is_placed(family)) {
        leave_out(family);
        return 0;
    }
    directive->is_target = true;
    omp_kernel_line(family->root, &function);
    error = count_directive(family, directive, function);
    remove_mappings(family, 0);
    return error;
}

/* What a function's own instructions show. */
struct survey {
    struct directive extent;
    ARRAY(const struct directive *) outermost; /* Of the directives that it runs. */
    bool includes_directives;                  /* From another file. */
};

static const struct directive *outermost_at(const struct family *family, uint32_t file,
                                            uint32_t line)
{
    const struct omp_source *source = family->unit->source;
    uint32_t start = file == family->file ? llvm.LLVMGetDebugLocLine(family->root) : 0;

    /* A lambda may lie inside a directive. */
    for (size_t i = 0; i < source->directives.count; i++) {
        const struct directive *directive = &source->directives.items[i];

        if (directive->file == file && directive->first >= start && directive->first <= line &&
            line <= directive->last)
            return directive;
    }
    return NULL;
}

static void note_directive(struct survey *survey, const struct directive *directive)
{
    for (size_t i = 0; i < survey->outermost.count; i++)
        if (survey->outermost.items[i] == directive)
            return;
    oom_unless(array_push(&survey->outermost, directive));
}

static void survey_root(const struct family *family, struct survey *survey)
{
    struct directive *extent = &survey->extent;
    struct span other_path = {0};
    uint32_t other_file = NONE, previous = 0;

    extent->file = family->file;
    extent->first = extent->last = llvm.LLVMGetDebugLocLine(family->root);
    for (LLVMValueRef at = llvm_next_instruction(family->root, NULL); at;
         at = llvm_next_instruction(family->root, at)) {
        uint32_t line = llvm.LLVMGetDebugLocLine(at);
        const struct directive *directive;

        if (!line || line == previous)
            continue;
        previous = line;
        if (!span_equal(omp_lines_path(at), family->path)) {
            if (!span_equal(omp_lines_path(at), other_path)) {
                other_path = omp_lines_path(at);
                other_file = omp_closest_path(&family->unit->source->paths, other_path);
            }
            survey->includes_directives |= outermost_at(family, other_file, line) != NULL;
            continue;
        }
        directive = outermost_at(family, family->file, line);
        if (directive) {
            note_directive(survey, directive);
            line = directive->last;
        }
        if (line > extent->last)
            extent->last = line;
    }
    extent->body = extent->first + (extent->first < extent->last);
}

/* False, for one, if the function comes from a macro. */
static bool can_cut(const struct family *family, const struct survey *survey,
                    const struct region_map *map)
{
    const struct region *function = map->regions.items;

    for (size_t i = 0; i < survey->outermost.count; i++) {
        const struct directive *directive = survey->outermost.items[i];

        if (directive->spoils_function || directive->first <= POSITION_LINE(function->start) ||
            directive->last > POSITION_LINE(function->end))
            return false;
    }
    return !function->file && map->files.items[0] == family->listed_as;
}

static int count_outermost(struct family *family, const struct survey *survey,
                           struct region_map *map)
{
    int error = 0;

    for (size_t i = 0; !error && i < survey->outermost.count; i++) {
        const struct directive *directive = survey->outermost.items[i];

        error = region_map_cut(map, directive->first, directive->last);
        if (!error && !directive->is_target)
            error = count_directive(family, directive, llvm_name(family->root));
    }
    return error;
}

static int count_whole_function(struct family *family, const struct survey *survey)
{
    struct member *root = family->members.items;
    size_t size;
    const char *text =
        llvm.LLVMGetAsString(llvm.LLVMGetInitializer(increment_name(root->entry)), &size);
    char *name = strndup(text, size);
    int error;

    oom_unless(name);
    root->directive = &survey->extent;
    error = omp_count_region(family, &survey->extent, name, true);
    remove_mappings(family, 0);
    free(name);
    return error;
}

static int count_function(struct family *family, LLVMValueRef mapping)
{
    struct survey survey = {0};
    struct region_map map = {0};
    int error = 0;

    omp_family_gather(family, NULL);
    survey_root(family, &survey);
    if (survey.includes_directives ||
        ((survey.outermost.count || family->members.count > 1) && !is_placed(family))) {
        leave_out(family);
    } else if (!survey.outermost.count) {
        remove_mappings(family, 1);
    } else if (!(error = mappings_read(mapping, &map, family->unit->fault))) {
        if (can_cut(family, &survey, &map)) {
            error = count_outermost(family, &survey, &map);
            mappings_replace(&family->unit->mappings, mapping, &map);
            remove_mappings(family, 1);
        } else {
            error = count_whole_function(family, &survey);
        }
    }
    region_map_free(&map);
    free(survey.outermost.items);
    return error;
}

static int count_family(struct unit *unit, LLVMValueRef root, bool is_kernel)
{
    struct family family = {.unit = unit, .root = root};
    LLVMValueRef entry = is_kernel ? NULL : increment_on_entry(root);
    LLVMValueRef mapping = entry ? mappings_find(&unit->mappings, entry) : NULL;
    int error;

    if (!is_kernel && !mapping)
        return 0;
    omp_family_find_file(&family);
    error = is_kernel ? count_kernel(&family) : count_function(&family, mapping);
    free(family.members.items);
    return error;
}

int omp_regions_count(LLVMModuleRef module, struct omp_source *source,
                      const struct edit_input *input)
{
    const char *name = job_value(input->job, "-main-file-name");
    struct unit unit = {source, .name = name ? name : "", .id = hash_bytes(0, input->bitcode),
                        .fault = input->fault};
    int error = mappings_open(&unit.mappings, module, input->fault);

    /* Kernels come first, since only they tell that a metadirective has chosen `target`. */
    for (int kernels = 1; kernels >= 0 && unit.mappings.paths.members.count; kernels--)
        for (LLVMValueRef function = llvm.LLVMGetFirstFunction(module); function && !error;
             function = llvm.LLVMGetNextFunction(function))
            if (!llvm.LLVMIsDeclaration(function) &&
                (kernels ? omp_kernel_line(function, NULL) != 0 : !omp_is_generated(function)))
                error = count_family(&unit, function, kernels);
    mappings_close(&unit.mappings);
    return error;
}
