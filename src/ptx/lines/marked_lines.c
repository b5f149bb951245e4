#include "ptx/lines/marked_lines.h"

#include <errno.h>
#include <stdlib.h>

#include "base/hash.h"

static bool was_compiled(const struct marked_lines *marked, uint32_t mark)
{
    return mark != NO_MARK && marked->marks[mark].factor;
}

static bool has_compiled_mark(const struct marked_lines *marked, struct mark_sum sum)
{
    for (uint32_t i = sum.first; i < sum.first + sum.count; i++)
        if (was_compiled(marked, marked->map->terms.items[i].mark))
            return true;
    return false;
}

static bool is_listed(const struct marked_lines *marked, const struct marked_item *item)
{
    const struct marked_function *function = &marked->map->functions.items[item->function];

    if (function->is_optional && !was_compiled(marked, function->entry))
        return false;
    return !was_compiled(marked, item->statement) || has_compiled_mark(marked, item->sums[0]) ||
           has_compiled_mark(marked, item->sums[1]);
}

static int in_source_order(const void *left, const void *right, void *map)
{
    const struct listed_item *first = left, *second = right;
    const struct marked_item *a = &((const struct mark_map *)map)->items.items[first->item];
    const struct marked_item *b = &((const struct mark_map *)map)->items.items[second->item];
    const uint32_t keys[][2] = {{a->function, b->function},
                                {a->file, b->file},
                                {a->line, b->line},
                                {a->column, b->column},
                                {first->item, second->item}};

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

static uint64_t hash_place(uint32_t file, uint32_t line)
{
    return hash_mix(file + 1, (uint64_t)line << 32);
}

static bool add_function(struct marked_lines *marked, const struct marked_item *item)
{
    const struct marked_function *from = &marked->map->functions.items[item->function];
    struct source_function function = {
        .name = marked->map->names.members.items[from->name],
        .file = item->file,
        .threads = plan_new_scratch(marked->lines->plan),
        .rank = from->rank,
        .has_no_code = !was_compiled(marked, from->entry),
    };

    return array_push(&marked->lines->functions, function) &&
           array_push(&marked->entries, from->entry);
}

static bool add_line(struct marked_lines *marked, const struct marked_item *item)
{
    struct lines *lines = marked->lines;
    struct line line = {lines->functions.count - 1, item->line, item->line, .column = item->column};

    line.values[0] = plan_new_scratch(lines->plan);
    line.values[1] = plan_new_scratch(lines->plan);
    line.instructions = plan_new_scratch(lines->plan);
    return (item->column || lines->functions.items[line.function].has_no_code ||
            table_insert(&marked->by_place, hash_place(item->file, item->line),
                         lines->list.count)) &&
           array_push(&lines->list, line);
}

/* The map's paths have their links resolved. */
static bool match_paths(struct marked_lines *marked)
{
    const struct ptx_module *module = marked->lines->locs.module;
    struct buffer path = {0};
    bool kept = array_reset(&marked->paths, module->files.count + 1);

    for (size_t number = 0; kept && number < marked->paths.count; number++) {
        char *resolved;

        buffer_truncate(&path, 0);
        debug_locs_path(&marked->lines->locs, number, &path);
        resolved = realpath(buffer_string(&path), NULL);
        marked->paths.items[number] =
            set_find(&marked->map->paths, resolved ? span_of_string(resolved) : buffer_span(&path));
        free(resolved);
    }
    buffer_free(&path);
    return kept;
}

int marked_lines_list(struct marked_lines *marked)
{
    const struct mark_map *map = marked->map;
    const struct marked_item *last = NULL;
    bool kept = match_paths(marked);

    marked->lines->paths = &map->paths;
    for (uint32_t i = 0; kept && i < map->items.count; i++)
        if (is_listed(marked, &map->items.items[i]))
            kept = array_push(&marked->listed, (struct listed_item){i, 0});
    if (marked->listed.count)
        qsort_r(marked->listed.items, marked->listed.count, sizeof(struct listed_item),
                in_source_order, (void *)map);
    for (size_t i = 0; kept && i < marked->listed.count; i++) {
        const struct marked_item *item = &map->items.items[marked->listed.items[i].item];
        bool starts = !last || last->function != item->function || last->file != item->file;

        kept = !starts || add_function(marked, item);
        if (kept && (starts || item->column || last->line != item->line))
            kept = add_line(marked, item);
        marked->listed.items[i].line = marked->lines->list.count - 1;
        last = item;
    }
    return kept ? 0 : -ENOMEM;
}

/* Code from a system header is charged to the line that it was inlined into. */
static const struct line *line_of(const struct marked_lines *marked, struct debug_loc loc)
{
    const struct lines *lines = marked->lines;

    for (;; loc = lines->locs.copies.items[loc.copy].call) {
        long file = loc.file < marked->paths.count ? marked->paths.items[loc.file] : -1;
        struct table_search search = table_search(&marked->by_place, hash_place(file, loc.line));
        uint32_t at;

        while (table_next(&search, &at))
            if (lines->list.items[at].number == loc.line &&
                lines->functions.items[lines->list.items[at].function].file == file)
                return &lines->list.items[at];
        if (!loc.copy)
            return NULL;
    }
}

static void charge(struct plan *plan, const struct line *line, struct term passes, int32_t count)
{
    if (line)
        plan_add(plan, line->instructions, (struct term){passes.value, passes.factor * count});
}

int marked_lines_add_instructions(struct marked_lines *marked, const struct flow *flow,
                                  const struct term *threads)
{
    struct lines *lines = marked->lines;
    int error = debug_locs_begin_function(&lines->locs, flow->function);
    const struct line *line = NULL, *charged = NULL;
    struct debug_loc loc;

    for (uint32_t number = 0; !error && number < flow->blocks.count; number++) {
        const struct block *block = &flow->blocks.items[number];
        int32_t count = 0;

        for (uint32_t i = block->first; !error && i < block->end; i++) {
            const struct statement *statement = &flow->module->statements.items[i];

            if (statement->kind == STATEMENT_LOCATION) {
                error = debug_locs_follow(&lines->locs, statement, &loc);
                line = error ? NULL : line_of(marked, loc);
            }
            if (!statement_is_instruction(statement) || block->only_leaves)
                continue;
            if (line != charged) {
                charge(lines->plan, charged, threads[number], count);
                charged = line;
                count = 0;
            }
            count++;
        }
        charge(lines->plan, charged, threads[number], count);
    }
    return error;
}

static void add_sum(struct marked_lines *marked, uint32_t value, struct mark_sum sum)
{
    for (uint32_t i = sum.first; i < sum.first + sum.count; i++) {
        struct mark_term term = marked->map->terms.items[i];
        struct term count = marked->marks[term.mark];

        plan_add(marked->lines->plan, value,
                 (struct term){count.value, count.factor * term.factor});
    }
}

void marked_lines_add_steps(struct marked_lines *marked)
{
    struct lines *lines = marked->lines;

    for (size_t i = 0; i < lines->functions.count; i++)
        if (!lines->functions.items[i].has_no_code)
            plan_add(lines->plan, lines->functions.items[i].threads,
                     marked->marks[marked->entries.items[i]]);
    for (size_t i = 0; i < marked->listed.count; i++) {
        struct listed_item listed = marked->listed.items[i];
        const struct marked_item *item = &marked->map->items.items[listed.item];
        const uint32_t *values = lines->list.items[listed.line].values;

        if (!i || marked->listed.items[i - 1].line != listed.line) {
            add_sum(marked, values[0], item->sums[0]);
            add_sum(marked, values[1], item->sums[1]);
        } else if (has_compiled_mark(marked, item->sums[0])) {
            uint32_t own = plan_new_scratch(lines->plan);

            add_sum(marked, own, item->sums[0]);
            plan_maximum(lines->plan, values[0], (struct term){own, 1});
        }
    }
}

void marked_lines_free(struct marked_lines *marked)
{
    free(marked->listed.items);
    free(marked->entries.items);
    free(marked->paths.items);
    table_free(&marked->by_place);
}
