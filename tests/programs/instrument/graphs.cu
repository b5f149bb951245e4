// graphs WAY: launches three times a graph that is made in that way, and prints the total.
// With CONTROL, a kernel sets the condition of the way "conditional".
#include <cooperative_groups.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__device__ int total;

__global__ void work()
{
    atomicAdd(&total, 1); // runs 96
}

__global__ void in_cluster()
{
    __shared__ int amount;
    auto cluster = cooperative_groups::this_cluster();

    amount = 1;
    cluster.sync();
    atomicAdd(&total, *cluster.map_shared_rank(&amount, cluster.block_rank() ^ 1)); // cluster
    cluster.sync();
}

__global__ void in_grid()
{
    cooperative_groups::this_grid().sync();
    atomicAdd(&total, 1); // cooperative
}

#ifdef CONTROL
__global__ void decide(cudaGraphConditionalHandle condition)
{
    cudaGraphSetConditional(condition, 1); // runs 3
}
#endif

static void check(cudaError_t status)
{
    if (status) {
        puts(cudaGetErrorName(status));
        exit(1);
    }
}

static cudaGraphNode_t add_kernel(cudaGraph_t graph, void *kernel, unsigned threads,
                                  void **arguments)
{
    cudaKernelNodeParams parameters = {kernel, 1, threads, 0, arguments};
    cudaGraphNode_t node;

    check(cudaGraphAddKernelNode(&node, graph, NULL, 0, &parameters));
    return node;
}

// Returns the body of the new node.
static cudaGraph_t add_if(cudaGraph_t graph)
{
    cudaGraphNodeParams parameters = {cudaGraphNodeTypeConditional};
    cudaGraphConditionalHandle &condition = parameters.conditional.handle;
    cudaGraphNode_t decision = NULL, node;

    check(cudaGraphConditionalHandleCreate(&condition, graph, 1, cudaGraphCondAssignDefault));
#ifdef CONTROL
    void *arguments[] = {&condition};
    decision = add_kernel(graph, (void *)decide, 1, arguments);
#endif
    parameters.conditional.type = cudaGraphCondTypeIf;
    parameters.conditional.size = 1;
    check(cudaGraphAddNode(&node, graph, &decision, NULL, decision != NULL, &parameters));
    return parameters.conditional.phGraph_out[0];
}

// A graph of two blocks of 16 threads.
static cudaGraph_t capture(void (*kernel)(), cudaLaunchAttribute attribute)
{
    cudaLaunchConfig_t launch = {2, 16, 0, cudaStreamPerThread, &attribute, 1};
    cudaGraph_t graph;

    check(cudaStreamBeginCapture(launch.stream, cudaStreamCaptureModeGlobal));
    check(cudaLaunchKernelEx(&launch, kernel));
    check(cudaStreamEndCapture(launch.stream, &graph));
    return graph;
}

static cudaGraph_t make_graph(const char *way)
{
    cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
    cudaLaunchAttribute cooperative = {cudaLaunchAttributeCooperative};
    cudaGraphNode_t node;
    cudaGraph_t graph;

    cluster.val.clusterDim = {2, 1, 1};
    cooperative.val.cooperative = 1;
    if (!strcmp(way, "cooperative"))
        return capture(in_grid, cooperative);
    check(cudaGraphCreate(&graph, 0));
    if (!strcmp(way, "cluster"))
        check(cudaGraphAddChildGraphNode(&node, graph, NULL, 0, capture(in_cluster, cluster)));
    else
        add_kernel(strcmp(way, "conditional") ? graph : add_if(graph), (void *)work, 32, NULL);
    return graph;
}

int main(int, char **arguments)
{
    auto is = [&](const char *way) { return !strcmp(arguments[1], way); };
    cudaGraphInstantiateParams parameters = {is("upload-flag") ? cudaGraphInstantiateFlagUpload
                                                               : 0ull};
    cudaGraphExec_t executable;
    cudaGraph_t graph = make_graph(arguments[1]);
    int result;

    if (is("parameters") || is("upload-flag"))
        check(cudaGraphInstantiateWithParams(&executable, graph, &parameters));
    else
        check(cudaGraphInstantiate(&executable, graph,
                                   is("device") ? cudaGraphInstantiateFlagDeviceLaunch : 0));
    if (is("upload"))
        check(cudaGraphUpload(executable, 0));
    for (int i = 0; i < 3; i++)
        check(cudaGraphLaunch(executable, 0));
    check(cudaMemcpyFromSymbol(&result, total, sizeof(result)));
    printf("%d\n", result);
}
