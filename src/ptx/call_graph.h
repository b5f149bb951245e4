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

/*
 * Adding a new version of a module keeps the calls of the old one. If it is `relocatable`, other
 * code may take the address of any of its functions. 0 or -ENOMEM.
 */
int call_graph_add(struct call_graph *graph, const struct ptx_module *module, bool relocatable);
void call_graph_free(struct call_graph *graph);

/* Takes one flag for each function, and marks all that a marked one may call, directly or not. */
void call_graph_mark_callees(const struct call_graph *graph, bool *marks);

/* How a function's frame bears on the depth that recursion can reach. */
enum stack_role {
    STACK_BOUNDED, /* No recursion shares its stack, whose size is then worked out for it. */
    STACK_ONCE,    /* It lies once on a stack where a pointer, or code out of sight, may recurse. */
    STACK_RECURSIVE, /* It shares a stack with recursion that is in sight, or may itself recur. */
};

/* Sets a role for each function. `callers_unknown`: code out of sight may call any but kernels. */
int call_graph_find_stack_roles(const struct call_graph *graph, bool callers_unknown,
                                enum stack_role *roles);
