#include "cc/clang/omp_regions.h"

#include <errno.h>
#include <stdio.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/oom.h"
#include "cc/clang/increments.h"
#include "cc/clang/job.h"
#include "cc/clang/omp_lines.h"
#include "covmap/holes.h"

#define KERNEL_PREFIX "__omp_offloading_"
#define MAPPER_PREFIX ".omp_mapper." /* Made of a declaration, and not of a statement. */
#define NONE UINT32_MAX

struct unit {
    struct omp_source *source;
    struct mappings mappings;
    const char *name;
    uint64_t id;
    struct fault *fault;
    bool warned;
};

/* A kernel or a function of the source, and all that clang has outlined from it. */
struct family {
    struct unit *unit;
    LLVMValueRef root;
    struct span path;   /* As debug locations have it. */
    uint32_t file;      /* In the source, or NONE. */
    uint32_t listed_as; /* In the mappings' list of files, or NONE. */
    bool has_stranger;  /* A member comes from a directive that is not in the file. */
    ARRAY(struct member {
        LLVMValueRef function;
        LLVMValueRef entry; /* NULL in a function that only calls or serves the others. */
        const struct directive *directive; /* Whose statement it runs, if any. */
        uint32_t parent;                   /* The nearest member with an `entry`, or NONE. */
    })
    members;
};

/* The path that has most in common with the end of `path`, and at least its base name. */
static uint32_t closest_path(const struct set *paths, struct span path)
{
    uint32_t best = NONE;
    size_t best_size = 0;

    for (uint32_t i = 0; i < paths->members.count; i++) {
        struct span other = paths->members.items[i];
        size_t size = 0, whole = 0;

        while (size < path.size && size < other.size &&
               path.data[path.size - 1 - size] == other.data[other.size - 1 - size])
            if (path.data[path.size - ++size] == '/')
                whole = size;
        if ((size == path.size || path.data[path.size - 1 - size] == '/') &&
            (size == other.size || other.data[other.size - 1 - size] == '/'))
            whole = size + 1 + (path.size == other.size);
        if (whole > best_size) {
            best = i;
            best_size = whole;
        }
    }
    return best;
}

static void find_file(struct family *family)
{
    const struct unit *unit = family->unit;
    unsigned size = 0;
    const char *folder = llvm.LLVMGetDebugLocDirectory(family->root, &size);
    struct buffer path = {0};
    uint32_t listed;

    family->path = omp_lines_path(family->root);
    if (size && !span_starts_with(family->path, "/"))
        buffer_printf(&path, "%.*s/", (int)size, folder);
    buffer_append_span(&path, family->path);
    oom_unless(!path.failed);
    family->file = closest_path(&unit->source->paths, buffer_span(&path));
    listed = closest_path(&unit->mappings.paths, buffer_span(&path));
    family->listed_as = NONE;
    for (size_t i = unit->mappings.path_of.count; i-- > 1;)
        if (unit->mappings.path_of.items[i] == listed)
            family->listed_as = i;
    buffer_free(&path);
}

/* The number after "_l" in a name such as __omp_offloading_fe00_a74392_main_l9, or else 0. */
static uint32_t kernel_line(LLVMValueRef function, struct span *parent)
{
    const char *name = (const char *)llvm_name(function).data, *mark = NULL;
    int start = 0;

    sscanf(name, KERNEL_PREFIX "%*[0-9a-f]_%*[0-9a-f]_%n", &start);
    for (const char *at = name + start; start && (at = strstr(at, "_l")); at++)
        if (at[2] && !at[2 + strspn(at + 2, "0123456789_")])
            mark = at;
    if (mark && parent)
        *parent = span_of(name + start, mark - name - start);
    return mark ? strtoul(mark + 2, NULL, 10) : 0;
}

/* Clang's own functions have names that are not the program's to use. */
static bool is_generated(LLVMValueRef function)
{
    struct span name = llvm_name(function);

    return span_starts_with(name, KERNEL_PREFIX) || span_starts_with(name, "__captured_stmt") ||
           span_contains(name, ".omp_") || span_contains(name, "_omp_outlined") ||
           span_contains(name, "_omp_task_entry");
}

/* The innermost one that the line is part of. */
static struct directive *directive_at(const struct family *family, uint32_t line)
{
    const struct omp_source *source = family->unit->source;
    struct directive *found = NULL;

    for (size_t i = 0; i < source->directives.count; i++) {
        struct directive *directive = &source->directives.items[i];

        if (directive->file == family->file && directive->first <= line && line <= directive->last)
            found = directive;
    }
    return found;
}

static void add_member(struct family *family, LLVMValueRef function,
                       const struct directive *directive, uint32_t parent)
{
    for (size_t i = 0; i < family->members.count; i++)
        if (family->members.items[i].function == function)
            return;
    oom_unless(array_push(&family->members, (struct member){function, increment_on_entry(function),
                                                            directive, parent}));
}

/* NULL for a directive without a statement, such as `target update nowait`, which makes a task too.
 */
static const struct directive *directive_of_call(struct family *family, LLVMValueRef call)
{
    uint32_t line = llvm.LLVMGetDebugLocLine(call);
    const struct directive *directive;
    const struct omp_file *file;

    if (family->file == NONE || !span_equal(omp_lines_path(call), family->path)) {
        family->has_stranger = true;
        return NULL;
    }
    file = &family->unit->source->files.items[family->file];
    while (line && !(omp_file_flags(file, line) & LINE_CODE))
        line--;
    directive = directive_at(family, line);
    if (omp_file_flags(file, line) & LINE_PRAGMA)
        return directive && directive->first == line ? directive : NULL;
    family->has_stranger |= !directive;
    return directive;
}

/* An outlined function belongs to the directive at which the runtime is given it. */
static void add_children(struct family *family, uint32_t index)
{
    struct member member = family->members.items[index];

    for (LLVMValueRef at = llvm_next_instruction(member.function, NULL); at;
         at = llvm_next_instruction(member.function, at)) {
        for (int i = 0; i < llvm.LLVMGetNumOperands(at); i++) {
            LLVMValueRef child = llvm.LLVMGetOperand(at, i);

            while (child && llvm.LLVMIsAConstantExpr(child))
                child = llvm.LLVMGetOperand(child, 0);
            if (!child || !llvm.LLVMIsAFunction(child) || !is_generated(child) ||
                kernel_line(child, NULL) || span_starts_with(llvm_name(child), MAPPER_PREFIX))
                continue;
            if (!member.entry)
                add_member(family, child, member.directive, member.parent);
            else
                add_member(family, child, directive_of_call(family, at), index);
        }
    }
}

static void gather(struct family *family, const struct directive *directive)
{
    add_member(family, family->root, directive, NONE);
    for (uint32_t i = 0; i < family->members.count; i++)
        add_children(family, i);
}

static void set_lines(bool *lines, const struct directive *region, uint32_t first, uint32_t last,
                      bool value)
{
    for (uint32_t line = first > region->first ? first : region->first;
         line <= last && line <= region->last; line++)
        lines[line - region->first] = value;
}

/* A function also has instructions on the lines of those outlined from it, to pass them variables.
 */
static void find_owned(const struct family *family, uint32_t index, const struct directive *region,
                       bool *owned)
{
    const struct directive *own = family->members.items[index].directive;
    const struct omp_source *source = family->unit->source;

    set_lines(owned, region, region->first, region->last, !own && !index);
    if (own)
        set_lines(owned, region, own->body, own->last, true);
    for (size_t i = 0; i < family->members.count; i++) {
        const struct member *child = &family->members.items[i];

        if (child->parent == index && child->entry && child->directive)
            set_lines(owned, region, child->directive->body, child->directive->last, false);
    }
    for (size_t i = 0; i < source->directives.count && !region->is_target; i++) {
        const struct directive *kernel = &source->directives.items[i];

        if (kernel->is_target && directive_holds(region, kernel))
            set_lines(owned, region, kernel->first, kernel->last, false);
    }
}

static bool any_emitted(const bool *emitted, const struct directive *region, uint32_t first,
                        uint32_t last)
{
    return first < region->first || last > region->last ||
           (first <= last && memchr(emitted + (first - region->first), true, last - first + 1));
}

/* Where a condition is constant, clang emits neither it nor the arm that cannot run. */
static void add_dead_arms(const struct family *family, const struct directive *region,
                          const bool *emitted, const bool *owned, struct omp_record *record)
{
    const struct omp_file *file = &family->unit->source->files.items[region->file];

    for (size_t i = 0; i < file->arms.count; i++) {
        const struct arm *arm = &file->arms.items[i];

        if (any_emitted(emitted, region, arm->condition, arm->condition_end) ||
            any_emitted(emitted, region, arm->first, arm->last))
            continue;
        for (uint32_t line = arm->first; line <= arm->last; line++)
            if (line > arm->condition_end && owned[line - region->first] &&
                omp_file_flags(file, line) & LINE_EFFECT)
                omp_record_add(record, whole_line(line, TERM_ZERO), 0);
    }
}

static int adopt_decisions(const struct family *family, const struct member *member,
                           struct omp_record *record)
{
    LLVMValueRef mapping = mappings_find(&family->unit->mappings, member->entry);
    struct region_map map = {0};
    int error = mapping ? mappings_read(mapping, &map, family->unit->fault) : 0;

    if (!error && mapping)
        omp_record_adopt_decisions(record, member->function, &map);
    region_map_free(&map);
    return error;
}

static const struct member *first_counted(const struct family *family)
{
    for (size_t i = 0; i < family->members.count; i++)
        if (family->members.items[i].entry)
            return &family->members.items[i];
    return NULL;
}

/* If the region `is_root`, it is all of a kernel or function, and its first line counts the calls.
 */
static int count_region(struct family *family, const struct directive *region, const char *name,
                        bool is_root)
{
    size_t lines = region->last - region->first + 1;
    bool *owned = calloc(3, lines), *emitted = owned + lines, *owned_by_any = emitted + lines;
    struct line_request request = {NULL,   family->path, family->unit->source,
                                   region, owned,        emitted};
    LLVMValueRef entry = first_counted(family)->entry;
    struct omp_record record = {0};
    int error = 0;

    oom_unless(owned);
    if (is_root && region->first < region->body)
        omp_record_add(
            &record,
            whole_line(region->first,
                       omp_record_count(&record, entry, llvm.LLVMGetNextInstruction(entry), NULL)),
            0);
    for (uint32_t i = 0; !error && i < family->members.count; i++) {
        const struct member *member = &family->members.items[i];

        if (!member->entry)
            continue;
        find_owned(family, i, region, owned);
        if (!memchr(owned, true, lines))
            continue;
        for (size_t line = 0; line < lines; line++)
            owned_by_any[line] |= owned[line];
        request.function = member->function;
        omp_lines_count(&request, &record);
        if (member->directive)
            error = adopt_decisions(family, member, &record);
    }
    add_dead_arms(family, region, emitted, owned_by_any, &record);
    omp_record_finish(&record, &family->unit->mappings, name, family->listed_as, family->unit->id);
    free(owned);
    return error;
}

static int count_directive(struct family *family, const struct directive *directive,
                           struct span function)
{
    struct buffer name = {0};
    int error;

    buffer_printf(&name, "%s:%.*s.omp_%s_l%u", family->unit->name, SPAN_FORMAT(function),
                  directive->is_target ? "target" : directive->name, directive->first);
    oom_unless(!name.failed);
    error = count_region(family, directive, buffer_string(&name), directive->is_target);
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
    uint32_t line = kernel_line(family->root, NULL);

    for (size_t i = 0; i < source->directives.count; i++) {
        struct directive *directive = &source->directives.items[i];

        if (directive->is_target && directive->file == family->file && directive->first == line)
            return directive;
    }
    return directive_at(family, line);
}

static int count_kernel(struct family *family)
{
    struct directive *directive = directive_of_kernel(family);
    struct span function = {0};
    int error;

    gather(family, directive);
    if (!has_mappings(family))
        return 0;
    if (!directive || !is_placed(family)) {
        leave_out(family);
        return 0;
    }
    directive->is_target = true;
    kernel_line(family->root, &function);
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
                other_file = closest_path(&family->unit->source->paths, other_path);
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
    error = count_region(family, &survey->extent, name, true);
    remove_mappings(family, 0);
    free(name);
    return error;
}

static int count_function(struct family *family, LLVMValueRef mapping)
{
    struct survey survey = {0};
    struct region_map map = {0};
    int error = 0;

    gather(family, NULL);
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
    find_file(&family);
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
                (kernels ? kernel_line(function, NULL) != 0 : !is_generated(function)))
                error = count_family(&unit, function, kernels);
    mappings_close(&unit.mappings);
    return error;
}
