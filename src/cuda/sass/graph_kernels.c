#include "cuda/sass/graph_kernels.h"

#include <stdlib.h>

#include "base/once.h"
#include "cuda/sass/node_order.h"

static struct process_lock guard;
static ARRAY(struct body {
    CUgraphNode conditional;
    CUgraph graph;
}) known;

void graph_kernels_note_bodies(CUgraphNode node, const CUgraph *bodies, size_t count)
{
    process_lock(&guard, &known, sizeof(known));
    for (size_t i = known.count; i--;)
        if (known.items[i].conditional == node)
            known.items[i] = known.items[--known.count];
    if (array_reserve(&known, count))
        for (size_t i = 0; i < count; i++)
            known.items[known.count++] = (struct body){node, bodies[i]};
    process_unlock(&guard);
}

/* NULL after the last. */
static CUgraph body_at(CUgraphNode conditional, size_t position)
{
    CUgraph graph = NULL;

    process_lock(&guard, &known, sizeof(known));
    for (size_t i = 0; !graph && i < known.count; i++)
        if (known.items[i].conditional == conditional && !position--)
            graph = known.items[i].graph;
    process_unlock(&guard);
    return graph;
}

/* A CUkernel may stand for the function. Drivers before CUDA 12.3 give no names. */
static const char *name_of(CUfunction function)
{
    const char *name = NULL;

    if (function && cuda.cuFuncGetName && cuda.cuFuncGetName(&name, function) &&
        (cuda.cuKernelGetFunction(&function, (CUkernel)function) ||
         cuda.cuFuncGetName(&name, function)))
        return NULL;
    return name;
}

static void add_context(struct graph_kernels *kernels, CUcontext context)
{
    for (size_t i = 0; i < kernels->contexts.count; i++)
        if (kernels->contexts.items[i] == context)
            return;
    kernels->has_unknown |= context && !array_push(&kernels->contexts, context);
}

void graph_kernels_add_work(struct graph_kernels *kernels, const struct node_work *work)
{
    const char *name;

    if (work->type == CU_GRAPH_NODE_TYPE_GRAPH)
        graph_kernels_read(kernels, work->child);
    if (work->type != CU_GRAPH_NODE_TYPE_KERNEL)
        return;
    name = name_of(node_work_function(work));
    kernels->has_unknown |= !name || set_add(&kernels->names, span_of_string(name)) < 0;
}

static void read_bodies(struct graph_kernels *kernels, CUgraphNode conditional)
{
    size_t count = 0;

    for (CUgraph body; (body = body_at(conditional, count)); count++)
        graph_kernels_read(kernels, body);
    kernels->has_conditional = true;
    kernels->has_unknown |= !count;
}

static void read_node(struct graph_kernels *kernels, CUgraphNode node)
{
    struct node_work work;
    CUresult result = node_work_read(node, &work);

    if (!result)
        graph_kernels_add_work(kernels, &work);
    if (!result && work.type == CU_GRAPH_NODE_TYPE_KERNEL)
        add_context(kernels, work.kernel.ctx);
    if (work.type == CUDA_NODE_TYPE_CONDITIONAL)
        read_bodies(kernels, node);
    kernels->has_memory_nodes |=
        work.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC || work.type == CU_GRAPH_NODE_TYPE_MEM_FREE;
    kernels->has_unknown |= result && result != CUDA_ERROR_NOT_SUPPORTED;
}

void graph_kernels_read(struct graph_kernels *kernels, CUgraph graph)
{
    struct node_list nodes = {0};

    if (node_list_read(graph, &nodes))
        for (size_t i = 0; i < nodes.count; i++)
            read_node(kernels, nodes.items[i]);
    else
        kernels->has_unknown = true;
    free(nodes.items);
}

void graph_kernels_free(struct graph_kernels *kernels)
{
    set_free(&kernels->names);
    free(kernels->contexts.items);
    *kernels = (struct graph_kernels){0};
}
