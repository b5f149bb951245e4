#include "cuda/sass/graphs.h"

#include <stdlib.h>

/* Headers before CUDA 12.3 lack it. */
#define NODE_TYPE_CONDITIONAL 13

static CUresult read_kernel(CUgraphNode node, struct graph_traits *traits)
{
    CUkernelNodeAttrValue value = {0};
    CUresult result =
        cuda.cuGraphKernelNodeGetAttribute(node, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &value);

    traits->has_clusters |= value.clusterDim.x != 0;
    return result;
}

static CUresult read_graph(CUgraph graph, struct graph_traits *traits)
{
    size_t count = 0;
    CUresult result = cuda.cuGraphGetNodes(graph, NULL, &count);
    CUgraphNode *nodes;

    if (result || !count)
        return result;
    nodes = calloc(count, sizeof(CUgraphNode));
    result = nodes ? cuda.cuGraphGetNodes(graph, nodes, &count) : CUDA_ERROR_OUT_OF_MEMORY;
    for (size_t i = 0; !result && i < count; i++) {
        CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
        CUgraph child;

        result = cuda.cuGraphNodeGetType(nodes[i], &type);
        if (type == CU_GRAPH_NODE_TYPE_KERNEL)
            result = read_kernel(nodes[i], traits);
        else if (type == CU_GRAPH_NODE_TYPE_GRAPH &&
                 !(result = cuda.cuGraphChildGraphNodeGetGraph(nodes[i], &child)))
            result = read_graph(child, traits);
        traits->has_conditional |= type == NODE_TYPE_CONDITIONAL;
    }
    free(nodes);
    return result;
}

struct graph_traits graph_traits_of(CUgraph graph)
{
    struct graph_traits traits = {0};

    if (read_graph(graph, &traits))
        traits.has_clusters = true;
    return traits;
}
