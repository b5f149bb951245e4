#include "ptx/call_graph.h"

#include <errno.h>
#include <stdlib.h>

long call_graph_add_function(struct call_graph *graph, struct span name)
{
    long position = array_reserve(&graph->functions, 1) ? set_add(&graph->names, name) : -ENOMEM;

    if ((size_t)position == graph->functions.count)
        graph->functions.items[graph->functions.count++] = (struct graph_function){0};
    return position;
}

/* These never call the program. OpenMP's __kmpc_ functions do, to run its parallel regions. */
static bool is_runtime_function(const struct ptx_module *module, struct span name)
{
    static const char *const prefixes[] = {"omp_", "ompx_", "__nv_", "__cuda", "cuda"};

    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (span_starts_with(name, prefixes[i]))
            return !ptx_find_function(module, name);
    return ptx_is_system_call(name);
}

static int add_calls(struct call_graph *graph, const struct ptx_module *module,
                     const struct function *function)
{
    long caller = call_graph_add_function(graph, function->name), callee;

    if (caller < 0)
        return -ENOMEM;
    graph->functions.items[caller].defined = true;
    graph->functions.items[caller].is_kernel = function->is_kernel;
    for (uint32_t i = 0; function->calls && i < function->statement_count; i++) {
        const struct statement *call = &module->statements.items[function->first_statement + i];

        if (call->kind != STATEMENT_CALL || is_runtime_function(module, ptx_callee(module, call)))
            continue;
        if (span_starts_with(ptx_callee(module, call), "%")) {
            graph->functions.items[caller].calls_indirectly = true;
            continue;
        }
        callee = call_graph_add_function(graph, ptx_callee(module, call));
        if (callee < 0 || !array_push(&graph->calls, (struct graph_call){caller, callee}))
            return -ENOMEM;
    }
    return 0;
}

/* A function's address is taken wherever its name stands outside a call or a heading. */
static void find_taken_addresses(struct call_graph *graph, const struct ptx_module *module)
{
    struct lexer lexer = {module->text, 0};
    bool naming = false;

    for (struct token token; (token = lexer_next(&lexer)).kind && token.kind != TOKEN_BROKEN;) {
        struct span word = lexer_text(&lexer, token);
        long position;

        if (token.kind == ';' || token.kind == '{')
            naming = false;
        else if (word_has_stem(word, "call") || span_is(word, ".func"))
            naming = true;
        else if (!naming && (position = set_find(&graph->names, word)) >= 0)
            graph->functions.items[position].address_taken =
                !graph->functions.items[position].is_kernel;
    }
}

int call_graph_add(struct call_graph *graph, const struct ptx_module *module, bool relocatable)
{
    bool uses_pointers = false;
    int error = 0;

    for (size_t i = 0; !error && i < module->functions.count; i++)
        error = add_calls(graph, module, &module->functions.items[i]);
    for (size_t i = 0; i < graph->functions.count; i++) {
        uses_pointers |= graph->functions.items[i].calls_indirectly;
        graph->functions.items[i].address_taken |=
            relocatable && !graph->functions.items[i].is_kernel;
    }
    if (uses_pointers && !relocatable)
        find_taken_addresses(graph, module);
    return error;
}

void call_graph_free(struct call_graph *graph)
{
    set_free(&graph->names);
    free(graph->functions.items);
    free(graph->calls.items);
}

/* A pointer, or code that is not known, may lead to any function whose address is taken. */
static bool may_call_any(const struct graph_function *function)
{
    return function->calls_indirectly || !function->defined;
}

static void mark_direct_callees(const struct call_graph *graph, bool *marks)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = graph->calls.count; i-- > 0;) {
            struct graph_call call = graph->calls.items[i];

            changed |= marks[call.caller] && !marks[call.callee];
            marks[call.callee] |= marks[call.caller];
        }
    }
}

static void mark_reached_by_pointer(const struct call_graph *graph, bool *marks)
{
    for (size_t i = 0; i < graph->functions.count; i++)
        marks[i] |= graph->functions.items[i].address_taken;
    mark_direct_callees(graph, marks);
}

void call_graph_mark_callees(const struct call_graph *graph, bool *marks)
{
    bool any = false;

    mark_direct_callees(graph, marks);
    for (size_t i = 0; i < graph->functions.count; i++)
        any |= marks[i] && may_call_any(&graph->functions.items[i]);
    if (any)
        mark_reached_by_pointer(graph, marks);
}

/* Sets `endless` for the functions that lead to a cycle: all others are found from the leaves up.
 */
static void mark_callers_of_cycles(const struct call_graph *graph, bool *endless, bool *next)
{
    size_t size = graph->functions.count * sizeof(*endless);

    memset(next, true, size);
    do {
        memcpy(endless, next, size);
        memset(next, false, size);
        for (size_t i = 0; i < graph->calls.count; i++)
            next[graph->calls.items[i].caller] |= endless[graph->calls.items[i].callee];
    } while (memcmp(endless, next, size) != 0);
}

int call_graph_has_cycle(const struct call_graph *graph)
{
    size_t count = graph->functions.count;
    bool *endless = calloc(2 * count + 1, sizeof(*endless)), found;

    if (!endless)
        return -ENOMEM;
    mark_callers_of_cycles(graph, endless, endless + count);
    found = memchr(endless, true, count * sizeof(*endless));
    free(endless);
    return found;
}

static void mark_callers(const struct call_graph *graph, bool *marks)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < graph->calls.count; i++) {
            struct graph_call call = graph->calls.items[i];

            changed |= marks[call.callee] && !marks[call.caller];
            marks[call.caller] |= marks[call.callee];
        }
    }
}

int call_graph_mark_recursive_stacks(const struct call_graph *graph, bool callers_unknown,
                                     bool *marks)
{
    size_t count = graph->functions.count;
    bool *with_cycle = calloc(4 * count + 1, sizeof(*with_cycle));
    bool *calls_unknown, *by_pointer, *with_unknown, may_recurse = callers_unknown;

    if (!with_cycle)
        return -ENOMEM;
    calls_unknown = with_cycle + count;
    by_pointer = calls_unknown + count;
    with_unknown = by_pointer + count;

    mark_callers_of_cycles(graph, with_cycle, calls_unknown);
    call_graph_mark_callees(graph, with_cycle);
    for (size_t i = 0; i < count; i++)
        calls_unknown[i] = may_call_any(&graph->functions.items[i]);
    mark_callers(graph, calls_unknown);
    mark_reached_by_pointer(graph, by_pointer);
    for (size_t i = 0; i < count; i++) {
        may_recurse |= by_pointer[i] && (calls_unknown[i] || with_cycle[i]);
        with_unknown[i] = calls_unknown[i] || (callers_unknown && by_pointer[i]);
    }
    call_graph_mark_callees(graph, with_unknown);

    for (size_t i = 0; i < count; i++)
        marks[i] = with_cycle[i] || (may_recurse && with_unknown[i]);
    free(with_cycle);
    return 0;
}
