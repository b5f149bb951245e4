#include "tests/drivers/cuda/graph.h"

#include <stdlib.h>

#include "tests/drivers/cuda/tool.h"

static void release_graph(void *object)
{
    CUgraph graph = object;

    for (size_t i = 0; i < graph->nodes.count; i++)
        buffer_free(&graph->nodes.items[i].launch.arguments);
    free(graph->nodes.items);
}

CUgraph graph_new(void *owner)
{
    return handle_new(HANDLE_GRAPH, sizeof(struct CUgraph_st), owner, release_graph);
}

void graph_add(CUgraph graph, const struct launch *launch)
{
    struct CUgraphNode_st node = {{launch->kernel, .shape = launch->shape},
                                  .position = graph->nodes.count};

    buffer_append_span(&node.launch.arguments, buffer_span(&launch->arguments));
    for (size_t i = 0, at = 0; sim_parameter_size(launch->kernel, i); i++) {
        sim_must(i < COUNT_OF(node.arguments));
        node.arguments[i] = node.launch.arguments.data + at;
        at += sim_parameter_size(launch->kernel, i);
    }
    sim_must(array_push(&graph->nodes, node));
}

static CUresult check_graph(CUgraph graph)
{
    return handle_is(graph, HANDLE_GRAPH) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGraphClone(CUgraph *clone, CUgraph graph)
{
    CUresult status = ENTER(NEEDS_INIT) ?: check_graph(graph);

    *clone = status ? NULL : graph_new(graph->handle.owner);
    for (size_t i = 0; !status && i < graph->nodes.count; i++)
        graph_add(*clone, &graph->nodes.items[i].launch);
    return driver_leave(status);
}

CUresult cuGraphNodeFindInClone(CUgraphNode *found, CUgraphNode node, CUgraph clone)
{
    *found = &clone->nodes.items[node->position];
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph)
{
    CUresult status = ENTER(NEEDS_INIT) ?: check_graph(graph);

    if (!status)
        handle_free(graph);
    return driver_leave(status);
}

/* The last comes first: no order is promised. */
CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    *count = graph->nodes.count;
    for (size_t i = 0; nodes && i < *count; i++)
        nodes[i] = &graph->nodes.items[*count - 1 - i];
    return CUDA_SUCCESS;
}

#undef cuGraphGetEdges
__attribute__((visibility("default"))) CUresult cuGraphGetEdges(CUgraph graph, CUgraphNode *from,
                                                                CUgraphNode *to, size_t *count);

CUresult cuGraphGetEdges(CUgraph graph, CUgraphNode *from, CUgraphNode *to, size_t *count)
{
    *count = graph->nodes.count ? graph->nodes.count - 1 : 0;
    for (size_t i = 0; from && i < *count; i++) {
        from[i] = &graph->nodes.items[i];
        to[i] = &graph->nodes.items[i + 1];
    }
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *type)
{
    (void)node;
    *type = CU_GRAPH_NODE_TYPE_KERNEL;
    return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetParams_v2(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *parameters)
{
    const struct sim_launch *shape = &node->launch.shape;
    CUresult status = ENTER(NEEDS_INIT);

    *parameters = (CUDA_KERNEL_NODE_PARAMS){work_function(&node->launch),
                                            shape->grid[0],
                                            shape->grid[1],
                                            shape->grid[2],
                                            shape->block[0],
                                            shape->block[1],
                                            shape->block[2],
                                            shape->shared_bytes,
                                            .kernelParams = node->arguments};
    return driver_leave(status);
}

CUresult cuGraphKernelNodeGetAttribute(CUgraphNode node, CUkernelNodeAttrID id,
                                       CUkernelNodeAttrValue *value)
{
    (void)node, (void)id;
    *value = (CUkernelNodeAttrValue){0};
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph,
                                     unsigned long long flags)
{
    CUresult status = ENTER(NEEDS_CONTEXT) ?: check_graph(graph);
    struct tool_event event = {TOOL_INSTANTIATION_BEGINS, context_current(), .graph = graph,
                               .graph_flags = flags};

    if (status)
        return driver_leave(status);
    tool_notify(event);
    *executable = (CUgraphExec)graph;
    event.kind = TOOL_INSTANTIATION_ENDED;
    tool_notify(event);
    return driver_leave(status);
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream)
{
    CUgraph graph = (CUgraph)executable;
    struct queue queue = {0};
    CUresult status = ENTER(NEEDS_CONTEXT) ?: work_find_queue(stream, &queue) ?: check_graph(graph);
    struct tool_event event = {TOOL_LAUNCH_BEGINS, queue.context, .stream = stream, .graph = graph};

    if (status)
        return driver_leave(status);
    tool_notify(event);
    for (size_t i = 0; i < graph->nodes.count; i++)
        work_run(queue, &graph->nodes.items[i].launch, true);
    event.kind = TOOL_LAUNCH_ENDED;
    tool_notify(event);
    return driver_leave(status);
}
