// graphs WAY: launches three times a graph that is made in that way, and prints the total.
// With CONTROL, kernels set the conditions, and launch the graph of the way "device".
#include <cooperative_groups.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__device__ int total;

__device__ __noinline__ void add(int amount)
{
    atomicAdd(&total, amount * amount); // shared
}

__global__ void work()
{
    add(1); // work
}

__global__ void other()
{
    add(1000); // other
}

__global__ void unused()
{
    total = 0; // unused
}

__global__ void in_cluster()
{
    __shared__ int amount;
    auto cluster = cooperative_groups::this_cluster();

    amount = cluster.num_blocks();
    cluster.sync();
    atomicAdd(&total, *cluster.map_shared_rank(&amount, cluster.block_rank() ^ 1)); // cluster
    cluster.sync();
}

__global__ void in_grid()
{
    cooperative_groups::this_grid().sync();
    atomicAdd(&total, 1); // cooperative
}

// It has so many registers that a patch needs a stack, and outlasts the launches that follow it.
__global__ void heavy()
{
    static __device__ volatile int zeros[56];
    int values[56], sum = 0;

    for (int i = 0; i < 56; i++)
        values[i] = zeros[i] + i;
    for (int round = zeros[0]; round < 100; round++) {
        __nanosleep(1000000);
        for (int i = 0; i < 56; i++)
            values[i] = values[i] * values[(i + 1) % 56] + 1;
    }
    for (int value : values)
        sum ^= value;
    atomicAdd(&total, sum & 255); // heavy
}

#ifdef CONTROL
__global__ void decide(cudaGraphConditionalHandle condition)
{
    cudaGraphSetConditional(condition, 1); // control
}

__global__ void launch_from_device(cudaGraphExec_t graph)
{
    cudaGraphLaunch(graph, cudaStreamGraphFireAndForget);
}
#endif

static void check(cudaError_t status)
{
    if (status) {
        puts(cudaGetErrorName(status));
        exit(1);
    }
}

static cudaGraph_t new_graph()
{
    cudaGraph_t graph;

    check(cudaGraphCreate(&graph, 0));
    return graph;
}

static cudaGraphNode_t add_kernel(cudaGraph_t graph, void *kernel, unsigned threads = 32,
                                  void *argument = NULL)
{
    cudaKernelNodeParams parameters = {kernel, 1, threads, 0, &argument};
    cudaGraphNode_t node;

    check(cudaGraphAddKernelNode(&node, graph, NULL, 0, &parameters));
    return node;
}

static cudaGraphNode_t add_child(cudaGraph_t graph, cudaGraph_t child)
{
    cudaGraphNode_t node;

    check(cudaGraphAddChildGraphNode(&node, graph, NULL, 0, child));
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
    decision = add_kernel(graph, (void *)decide, 1, &condition);
#endif
    parameters.conditional.type = cudaGraphCondTypeIf;
    parameters.conditional.size = 1;
    check(cudaGraphAddNode(&node, graph, &decision, NULL, decision != NULL, &parameters));
    return parameters.conditional.phGraph_out[0];
}

static cudaLaunchAttribute clusters_of(unsigned blocks)
{
    cudaLaunchAttribute attribute = {cudaLaunchAttributeClusterDimension};

    attribute.val.clusterDim = {blocks, 1, 1};
    return attribute;
}

// Of four blocks of eight threads.
static void launch(void (*kernel)(), cudaLaunchAttribute attribute = {})
{
    cudaLaunchConfig_t shape = {4, 8, 0, cudaStreamPerThread, &attribute, attribute.id != 0};

    check(cudaLaunchKernelEx(&shape, kernel));
}

static cudaGraph_t capture(void (*kernel)(), cudaLaunchAttribute attribute = {})
{
    cudaGraph_t graph;

    check(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
    launch(kernel, attribute);
    check(cudaStreamEndCapture(cudaStreamPerThread, &graph));
    return graph;
}

static const char *way;

static bool is(const char *name)
{
    return !strcmp(way, name);
}

// Returns the first node.
static cudaGraphNode_t fill(cudaGraph_t graph)
{
    cudaLaunchAttribute cooperative = {cudaLaunchAttributeCooperative};

    cooperative.val.cooperative = 1;
    if (is("cooperative"))
        return add_child(graph, capture(in_grid, cooperative));
    if (is("cluster-sizes"))
        add_child(graph, capture(in_cluster, clusters_of(4)));
    if (!strncmp(way, "cluster", 7) || is("new-child") || is("update"))
        return add_child(graph, capture(in_cluster, clusters_of(2)));
    if (is("conditional"))
        return add_kernel(add_if(graph), (void *)heavy);
    if (is("two") || is("two-changed"))
        add_kernel(graph, (void *)other);
    return add_kernel(graph, (void *)(is("device") ? heavy : work));
}

static cudaGraphExec_t instantiate(cudaGraph_t graph)
{
    cudaGraphInstantiateParams parameters = {is("upload-flag") ? cudaGraphInstantiateFlagUpload
                                                               : 0ull};
    cudaGraphExec_t executable;

    if (is("parameters") || is("upload-flag"))
        check(cudaGraphInstantiateWithParams(&executable, graph, &parameters));
    else
        check(cudaGraphInstantiate(&executable, graph,
                                   is("device") ? cudaGraphInstantiateFlagDeviceLaunch : 0));
    if (is("upload") || is("device"))
        check(cudaGraphUpload(executable, cudaStreamPerThread));
#ifdef CONTROL
    if (is("device")) {
        graph = new_graph();
        add_kernel(graph, (void *)launch_from_device, 1, &executable);
        check(cudaGraphInstantiate(&executable, graph, 0));
    }
#endif
    return executable;
}

// What happens between the first launch and the second.
static void change(cudaGraphExec_t executable, cudaGraphNode_t node)
{
    cudaKernelNodeParams replacement = {(void *)other, 1, 32};
    cudaGraphExecUpdateResultInfo result;

    if (is("disabled")) {
        check(cudaGraphNodeSetEnabled(executable, node, false));
        check(cudaGraphLaunch(executable, cudaStreamPerThread));
        check(cudaGraphNodeSetEnabled(executable, node, true));
    }
    if (is("new-child"))
        check(cudaGraphExecChildGraphNodeSetParams(executable, node,
                                                   capture(in_cluster, clusters_of(2))));
    if (is("update") || is("two-changed")) {
        cudaGraph_t graph = new_graph();

        fill(graph);
        check(cudaGraphExecUpdate(executable, graph, &result));
    }
    if (is("new-kernel") || is("two-changed"))
        check(cudaGraphExecKernelNodeSetParams(executable, node, &replacement));
    if (is("cluster"))
        launch(in_cluster, clusters_of(4));
    if (is("conditional") || is("device")) {
        launch(heavy);
        check(cudaGraphInstantiate(&executable, capture(other), 0));
        check(cudaGraphLaunch(executable, cudaStreamPerThread));
    }
}

int main(int, char **arguments)
{
    way = arguments[1];
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t node = fill(graph);
    cudaGraphExec_t executable = instantiate(graph);
    int result;

    for (int i = 0; i < 3; i++) {
        if (i == 1)
            change(executable, node);
        check(cudaGraphLaunch(executable, cudaStreamPerThread));
    }
    check(cudaGraphExecDestroy(executable));
    check(cudaDeviceSynchronize());
    check(cudaMemcpyFromSymbol(&result, total, sizeof(result)));
    printf("%d\n", result);
}
