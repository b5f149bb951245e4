#include "cc/clang/omp_family.h"

#include <stdio.h>

#include "base/oom.h"
#include "cc/clang/increments.h"
#include "cc/clang/omp_lines.h"

#define KERNEL_PREFIX "__omp_offloading_"
#define MAPPER_PREFIX ".omp_mapper." /* Made of a declaration, and not of a statement. */

uint32_t omp_closest_path(const struct set *paths, struct span path)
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

void omp_family_find_file(struct family *family)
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
    family->file = omp_closest_path(&unit->source->paths, buffer_span(&path));
    listed = omp_closest_path(&unit->mappings.paths, buffer_span(&path));
    family->listed_as = NONE;
    for (size_t i = unit->mappings.path_of.count; i-- > 1;)
        if (unit->mappings.path_of.items[i] == listed)
            family->listed_as = i;
    buffer_free(&path);
}

uint32_t omp_kernel_line(LLVMValueRef function, struct span *parent)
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

bool omp_is_generated(LLVMValueRef function)
{
    struct span name = llvm_name(function);

    return span_starts_with(name, KERNEL_PREFIX) || span_starts_with(name, "__captured_stmt") ||
           span_contains(name, ".omp_") || span_contains(name, "_omp_outlined") ||
           span_contains(name, "_omp_task_entry");
}

struct directive *omp_family_directive_at(const struct family *family, uint32_t line)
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
    directive = omp_family_directive_at(family, line);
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
            if (!child || !llvm.LLVMIsAFunction(child) || !omp_is_generated(child) ||
                omp_kernel_line(child, NULL) || span_starts_with(llvm_name(child), MAPPER_PREFIX))
                continue;
            if (!member.entry)
                add_member(family, child, member.directive, member.parent);
            else
                add_member(family, child, directive_of_call(family, at), index);
        }
    }
}

void omp_family_gather(struct family *family, const struct directive *directive)
{
    add_member(family, family->root, directive, NONE);
    for (uint32_t i = 0; i < family->members.count; i++)
        add_children(family, i);
}
