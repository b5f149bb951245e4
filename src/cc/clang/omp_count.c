#include "cc/clang/omp_count.h"

#include "base/oom.h"
#include "cc/clang/omp_lines.h"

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

int omp_count_region(struct family *family, const struct directive *region, const char *name,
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
