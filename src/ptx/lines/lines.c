#include "ptx/lines/lines.h"

#include <errno.h>
#include <stdlib.h>

#include "base/hash.h"

static bool has_location(const struct ptx_module *module, size_t first, size_t count)
{
    for (size_t i = first; i < first + count; i++)
        if (module->statements.items[i].kind == STATEMENT_LOCATION)
            return true;
    return false;
}

static uint32_t only_block_size(const struct ptx_module *module)
{
    uint32_t size = 0, kernels = 0;

    for (size_t i = 0; i < module->functions.count; i++) {
        kernels += module->functions.items[i].is_kernel;
        if (module->functions.items[i].sets_registers) /* Its warps have different jobs. */
            return 0;
        size |= module->functions.items[i].block_size;
    }
    return kernels == 1 ? size : 0;
}

int lines_open(struct lines *lines, const struct ptx_module *module, struct plan *plan)
{
    lines->plan = plan;
    lines->from_text = !module->files.count || !has_location(module, 0, module->statements.count);
    lines->text_line = 1;
    lines->block_size = only_block_size(module);
    return debug_locs_open(&lines->locs, module);
}

void lines_close(struct lines *lines)
{
    debug_locs_close(&lines->locs);
    debug_build_close(&lines->debug_build);
    added_code_free(&lines->added_code);
    free(lines->functions.items);
    free(lines->list.items);
    free(lines->totals.items);
    table_free(&lines->functions_by_name);
    table_free(&lines->by_number);
}

bool lines_cover(const struct lines *lines, const struct function *function)
{
    return lines->from_text ? function->statement_count > 0
                            : has_location(lines->locs.module, function->first_statement,
                                           function->statement_count);
}

uint32_t lines_find_function(struct lines *lines, struct span name, uint32_t file)
{
    struct source_function added = {.name = name, .file = file};
    uint64_t hash = hash_bytes(file, added.name);
    struct table_search search = table_search(&lines->functions_by_name, hash);
    uint32_t at;

    while (table_next(&search, &at))
        if (lines->functions.items[at].file == file &&
            span_equal(lines->functions.items[at].name, added.name))
            return at;
    added.threads = plan_new_scratch(lines->plan);
    added.warps = plan_new_scratch(lines->plan);
    at = lines->functions.count;
    lines->failed |=
        !array_push(&lines->functions, added) || !table_insert(&lines->functions_by_name, hash, at);
    return at;
}

void lines_add_to_line(struct lines *lines, struct line wanted, struct term first,
                       struct term second, struct term instructions)
{
    uint64_t hash = hash_mix(wanted.function + 1, (uint64_t)wanted.number << 32);
    struct table_search search = table_search(&lines->by_number, hash);
    struct line *line = NULL;
    uint32_t at;

    while (!wanted.column && !line && table_next(&search, &at))
        if (lines->list.items[at].function == wanted.function &&
            lines->list.items[at].number == wanted.number)
            line = &lines->list.items[at];
    if (!line) {
        wanted.values[0] = plan_new_scratch(lines->plan);
        wanted.values[1] = plan_new_scratch(lines->plan);
        wanted.instructions = plan_new_scratch(lines->plan);
        at = lines->list.count;
        lines->failed |= !array_push(&lines->list, wanted) ||
                         (!wanted.column && !table_insert(&lines->by_number, hash, at));
        line = &wanted;
    }
    line->is_call_overhead &= wanted.is_call_overhead;
    plan_add(lines->plan, line->values[0], first);
    plan_add(lines->plan, line->values[1], second);
    plan_add(lines->plan, line->instructions, instructions);
}

void lines_drop_call_overhead(struct lines *lines)
{
    size_t kept = 0;

    for (size_t i = 0; i < lines->list.count; i++) {
        struct line line = lines->list.items[i];

        if (!line.is_call_overhead || !lines->functions.items[line.function].is_inlined)
            lines->list.items[kept++] = line;
    }
    lines->list.count = kept;
    table_free(&lines->by_number);
}
