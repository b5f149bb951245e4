#include "ptx/lines/lambdas.h"

#include <errno.h>

#include "base/sort.h"
#include "ptx/lines/debug_loc.h"

/* From its first .loc to its last, which is at the closing brace. */
static struct line_range range_of(const struct ptx_module *module, const struct function *function)
{
    struct line_range range = {0};

    for (uint32_t i = 0; i < function->statement_count; i++) {
        const struct statement *statement =
            &module->statements.items[function->first_statement + i];
        struct debug_loc loc;

        if (statement->kind != STATEMENT_LOCATION)
            continue;
        loc = debug_loc_read(module, statement);
        if (!range.first)
            range = (struct line_range){loc.file, loc.line, loc.line, false};
        else if (loc.file == range.file && loc.line >= range.first)
            range.last = loc.line;
    }
    return range;
}

static bool names_lambda(struct span symbol)
{
    return span_starts_with(symbol, "_ZZ") && span_contains(symbol, "Ul");
}

struct closure_search {
    struct lambdas *lambdas;
    bool is_in_closure; /* The latest range is that of the latest type. */
};

/* A lambda that nothing calls has no code. But its type has a member for each capture. */
static int note_captures(const struct dwarf_entry *entry, void *context)
{
    struct closure_search *search = context;
    struct lambdas *lambdas = search->lambdas;

    if (entry->tag == DWARF_STRUCTURE || entry->tag == DWARF_CLASS || entry->tag == DWARF_UNION) {
        search->is_in_closure =
            entry->line && names_lambda(entry->name) && span_ends_with(entry->name, "_");
        if (search->is_in_closure &&
            !array_push(&lambdas->all,
                        (struct line_range){entry->file, entry->line, entry->line + 1, true}))
            return -ENOMEM;
    } else if (entry->tag == DWARF_MEMBER && search->is_in_closure) {
        struct line_range *range = &lambdas->all.items[lambdas->all.count - 1];

        if (entry->file == range->file && entry->line >= range->last)
            range->last = entry->line + 1;
    }
    return 0;
}

static int shortest_first(const void *left, const void *right)
{
    const struct line_range *a = left, *b = right;

    ORDER_BY(a->last - a->first, b->last - b->first);
    ORDER_BY(a->file, b->file);
    ORDER_BY(b->first, a->first);
    ORDER_BY(a->is_of_captures, b->is_of_captures);
    return 0;
}

/* Each instantiation of a template gives the same range again. */
static void drop_repeats(struct lambdas *lambdas)
{
    struct line_range *all = lambdas->all.items;
    size_t kept = 0;

    for (size_t i = 0; i < lambdas->all.count; i++)
        if (!kept || shortest_first(&all[kept - 1], &all[i]))
            all[kept++] = all[i];
    lambdas->all.count = kept;
}

int lambdas_find(struct lambdas *lambdas, const struct ptx_module *module,
                 const struct debug_sections *sections)
{
    int error = dwarf_each_entry(sections, note_captures, &(struct closure_search){lambdas, false});

    for (size_t i = 0; !error && i < module->functions.count; i++)
        if (names_lambda(module->functions.items[i].name) &&
            !array_push(&lambdas->all, range_of(module, &module->functions.items[i])))
            error = -ENOMEM;
    array_sort(&lambdas->all, shortest_first);
    drop_repeats(lambdas);
    return error;
}

static bool holds(struct line_range lambda, struct line_range function)
{
    return lambda.file == function.file && lambda.first <= function.first &&
           (lambda.is_of_captures ? function.first < lambda.last : function.last <= lambda.last);
}

int lambdas_begin_function(struct lambdas *lambdas, const struct ptx_module *module,
                           const struct function *function)
{
    struct line_range own =
        lambdas->all.count ? range_of(module, function) : (struct line_range){0};

    lambdas->enclosed.count = 0;
    /* A lambda of a function that was inlined lies outside this one's own lines. */
    for (size_t i = 0; i < lambdas->all.count; i++)
        if (!holds(lambdas->all.items[i], own) &&
            !array_push(&lambdas->enclosed, lambdas->all.items[i]))
            return -ENOMEM;
    return 0;
}

void lambdas_free(struct lambdas *lambdas)
{
    free(lambdas->all.items);
    free(lambdas->enclosed.items);
}

uint32_t lambdas_defining_line(const struct lambdas *lambdas, uint32_t file, uint32_t line,
                               const struct inlined_function *inlined)
{
    for (size_t i = 0; i < lambdas->enclosed.count; i++) {
        struct line_range lambda = lambdas->enclosed.items[i];
        bool is_its_body = inlined && inlined->file == file && lambda.first <= inlined->line &&
                           inlined->line <= line;

        if (file == lambda.file && lambda.first < line && line < lambda.last && !is_its_body)
            line = lambda.first;
    }
    return line;
}
