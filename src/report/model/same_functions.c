#include "report/model/same_functions.h"

#include "base/buffer.h"
#include "base/oom.h"
#include "base/sort.h"
#include "report/side.h"

static int by_line(const void *left, const void *right)
{
    const struct model_function *a = left, *b = right;

    ORDER_BY(a->line, b->line);
    return 0;
}

static int by_symbol(const void *left, const void *right)
{
    const struct model_function *a = left, *b = right;

    return a->symbol != b->symbol ? strcmp(a->symbol, b->symbol) : by_line(a, b);
}

/* The host's compiler has other symbols for such a function. Its line tells which they are. */
static void rename_host_copies(struct model_function *on_line, size_t count)
{
    const char *symbol = NULL;

    for (size_t i = 0; i < count; i++) {
        if (on_line[i].has_no_types && symbol && symbol != on_line[i].symbol)
            return;
        symbol = on_line[i].has_no_types ? on_line[i].symbol : symbol;
    }
    for (size_t i = 0; symbol && i < count; i++) {
        if (on_line[i].sides == SIDE_HOST) {
            on_line[i].symbol = symbol;
            on_line[i].has_no_types = true;
        }
    }
}

static bool are_the_same(const struct model_function *a, const struct model_function *b)
{
    return a->symbol == b->symbol && (a->line == b->line || !a->has_no_types || !b->has_no_types);
}

static void add(struct model_function *sum, const struct model_function *part)
{
    if (part->line <= sum->last_line && part->last_line > sum->last_line)
        sum->last_line = part->last_line;
    sum->sides |= part->sides;
    sum->top_is_unknown |= part->top_is_unknown;
    sum->calls += part->calls;
    sum->top_count += part->top_count;
    sum->instructions += part->instructions;
}

static void append_line_to_symbol(struct model_function *function, struct set *symbols)
{
    struct buffer symbol = {0};
    long position;

    buffer_printf(&symbol, "%s.%u", function->symbol, function->line);
    position = set_add(symbols, buffer_span(&symbol));
    oom_unless(position >= 0 && !symbol.failed);
    function->symbol = set_string(symbols, position);
    buffer_free(&symbol);
}

size_t same_functions_sum(struct model_function *functions, size_t count, struct set *symbols)
{
    size_t kept = 0;

    if (!count)
        return 0;
    qsort(functions, count, sizeof(*functions), by_line);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && functions[end].line == functions[first].line)
            end++;
        rename_host_copies(functions + first, end - first);
    }
    qsort(functions, count, sizeof(*functions), by_symbol);
    for (size_t i = 0; i < count; i++) {
        if (kept && are_the_same(&functions[kept - 1], &functions[i]))
            add(&functions[kept - 1], &functions[i]);
        else
            functions[kept++] = functions[i];
    }
    for (size_t i = kept - 1; i > 0; i--)
        if (functions[i].symbol == functions[i - 1].symbol)
            append_line_to_symbol(&functions[i], symbols);
    return kept;
}
