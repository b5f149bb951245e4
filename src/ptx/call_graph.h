/* Which functions call which, in one PTX module or in several that are linked. */
#pragma once

#include "ptx/parse/module.h"

/* A zeroed graph is empty. Functions are known by their positions in `names`. */
struct call_graph {
    struct set names;
    ARRAY(struct graph_function { bool defined, is_kernel, calls_indirectly, address_taken; })
    functions;
    ARRAY(struct graph_call { uint32_t caller, callee; }) calls;
};

/* The position of the function, new or old, or -ENOMEM. */
long call_graph_add_function(struct call_graph *graph, struct span name);

/*
 * Adding a new version of a module keeps the calls of the old one. If it is `relocatable`, other
 * code may take the address of any of its functions. 0 or -ENOMEM.
 */
int call_graph_add(struct call_graph *graph, const struct ptx_module *module, bool relocatable);
void call_graph_free(struct call_graph *graph);

/* Takes one flag for each function, and marks all that a marked one may call, directly or not. */
void call_graph_mark_callees(const struct call_graph *graph, bool *marks);

/* Whether direct calls lead from some function back to itself: 1, 0 or -ENOMEM. */
int call_graph_has_cycle(const struct call_graph *graph);

/*
 * Marks each function that may lie on one stack with recursion, even if only once. Such a stack has
 * the size that the program set; that of any other is worked out from the frames.
 * `callers_unknown`: code out of sight may call any function but kernels. 0 or -ENOMEM.
 */
int call_graph_mark_recursive_stacks(const struct call_graph *graph, bool callers_unknown,
                                     bool *marks);
