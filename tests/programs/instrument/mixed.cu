// mixed SEED [uncountable]: launches, captures, changes and replays, in an order that the seed
// chooses. Prints a hash of what the kernels saw, in their order, and then each kernel's threads.
// With "uncountable", it also launches while it captures, allocates memory in graphs, and lowers a
// limit that their kernels need.
#include <cooperative_groups.h>
#include <stdio.h>
#include <stdlib.h>

#define KERNELS 5
#define LONGEST 10
#define GRAPHS 3
#define WORDS 16
#define MUCH_SHARED 60000

struct Results {
    unsigned hash, threads[KERNELS];
    unsigned words[WORDS]; // What fills and copies write.
};

__device__ __noinline__ void note(Results *results, int kernel, unsigned value)
{
    atomicAdd(&results->threads[kernel], 1);
    if (!value || blockIdx.x || threadIdx.x)
        return;
    for (unsigned word : results->words)
        value = value * 7 + word;
    results->hash = results->hash * 31 + value;
}

// With a value of 0, a kernel leaves the hash alone, and so may run beside another.
#define KERNEL(number, factor)                                                                     \
    extern "C" __global__ void kernel##number(Results *results, unsigned value)                    \
    {                                                                                              \
        cudaGridDependencySynchronize();                                                           \
        note(results, number, value * (factor));                                                   \
    }
KERNEL(0, cooperative_groups::this_cluster().num_blocks())
KERNEL(1, 11)
KERNEL(2, 13)
KERNEL(3, 15)
KERNEL(4, 17)

static void (*const kernels[KERNELS])(Results *, unsigned) = {kernel0, kernel1, kernel2, kernel3,
                                                              kernel4};
static Results *results;
static unsigned *pinned, pageable_in = 12345, pageable_out;
static cudaStream_t stream, branch, elsewhere;
static cudaEvent_t link_event, outside_event;
static bool is_uncountable;

static struct Graph {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    unsigned shape; // The seed of its nodes.
    bool is_chain;
} graphs[GRAPHS];

#define CHECK(call) check(call, __LINE__)
static void check(cudaError_t status, int line)
{
    if (status) {
        printf("line %d: %s\n", line, cudaGetErrorName(status));
        exit(1);
    }
}

static int plain_kernel()
{
    return 1 + rand() % (KERNELS - 1);
}

static void launch(int kernel, cudaStream_t in, cudaLaunchAttribute attribute = {}, int shared = 0)
{
    cudaLaunchConfig_t shape = {4, 8, (size_t)shared, in, &attribute, attribute.id != 0};

    CHECK(cudaLaunchKernelEx(&shape, kernels[kernel], results, in == stream ? 1u + rand() : 0u));
}

static void launch_special(unsigned kind)
{
    cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
    cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};

    cluster.val.clusterDim = {kind % 2 ? 2u : 4u, 1, 1};
    early.val.programmaticStreamSerializationAllowed = 1;
    if (kind % 4 < 2)
        return launch(0, stream, cluster);
    if (kind % 4 == 2) {
        launch(plain_kernel(), stream);
        return launch(plain_kernel(), stream, early);
    }
    CHECK(cudaFuncSetAttribute(kernel3, cudaFuncAttributeMaxDynamicSharedMemorySize, MUCH_SHARED));
    launch(3, stream, {}, MUCH_SHARED);
    if (is_uncountable)
        CHECK(cudaFuncSetAttribute(kernel3, cudaFuncAttributeMaxDynamicSharedMemorySize, 0));
}

static unsigned *some_word()
{
    return &results->words[rand() % (WORDS / 2)];
}

static void stir(void *word)
{
    *(unsigned *)word = *(unsigned *)word * 3 + 1;
}

static void fill_or_copy(unsigned kind)
{
    switch (kind % 6) {
    case 0:
        return CHECK(cudaMemsetAsync(some_word(), rand(), 4, stream));
    case 1:
        return CHECK(cudaMemset2DAsync(results->words, 32, rand(), 5, 2, stream));
    case 2:
        return CHECK(cudaMemcpyAsync(some_word(), &results->hash, 4, cudaMemcpyDefault, stream));
    case 3:
        return CHECK(cudaMemcpy2DAsync(results->words + 4, 32, results->words, 32, 8, 2,
                                       cudaMemcpyDeviceToDevice, stream));
    case 4:
        CHECK(cudaMemcpyAsync(some_word(), &pageable_in, 4, cudaMemcpyHostToDevice, stream));
        return CHECK(cudaMemcpyAsync(&pageable_out, &results->hash, 4, cudaMemcpyDefault, stream));
    default:
        CHECK(cudaMemcpyAsync(pinned, &results->hash, 4, cudaMemcpyDeviceToHost, stream));
        CHECK(cudaLaunchHostFunc(stream, stir, pinned));
        CHECK(cudaMemcpyAsync(some_word(), pinned, 4, cudaMemcpyHostToDevice, stream));
    }
}

static void link(cudaStream_t from, cudaStream_t to)
{
    CHECK(cudaEventRecord(link_event, from));
    CHECK(cudaStreamWaitEvent(to, link_event));
}

// Graphs of one shape can update each other.
static cudaGraph_t capture(Graph &made)
{
    unsigned shape = made.shape;
    cudaGraph_t graph;
    void *memory;

    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    made.is_chain = true;
    launch(plain_kernel(), stream);
    CHECK(cudaMemsetAsync(some_word(), rand(), 4, stream));
    for (int left = rand_r(&shape) % LONGEST; left--;) {
        int kind = rand_r(&shape) % 12;

        if (kind < 5) {
            fill_or_copy(rand_r(&shape));
        } else if (kind < 8) {
            launch_special(rand_r(&shape));
        } else if (kind == 8) {
            link(stream, branch);
            launch(1, branch);
            launch(plain_kernel(), stream);
            link(branch, stream);
            made.is_chain = false;
        } else if (kind == 9) {
            CHECK(cudaEventRecordWithFlags(outside_event, stream, cudaEventRecordExternal));
            CHECK(cudaStreamWaitEvent(stream, outside_event, cudaEventWaitExternal));
        } else {
            launch(plain_kernel(), stream);
        }
    }
    if (is_uncountable && rand() % 3 == 0) {
        CHECK(cudaMallocAsync(&memory, 4, stream));
        CHECK(cudaFreeAsync(memory, stream));
    }
    if (is_uncountable && rand() % 3 == 0)
        launch(KERNELS - 1, elsewhere);
    CHECK(cudaStreamEndCapture(stream, &graph));
    return graph;
}

// The first node is a kernel, and the second a fill.
static cudaGraphNode_t node_at(const Graph &graph, size_t position)
{
    cudaGraphNode_t nodes[2];
    size_t count = 2;

    CHECK(cudaGraphGetNodes(graph.graph, nodes, &count));
    return nodes[position];
}

static void change_node(Graph &graph)
{
    unsigned value = 1 + rand(), enabled;
    void *arguments[] = {&results, &value};
    cudaKernelNodeParams kernel = {(void *)kernels[plain_kernel()], 2, 8, 0, arguments};
    cudaGraphNode_t nodes[] = {node_at(graph, 0), node_at(graph, 1)};
    cudaMemsetParams fill;

    CHECK(cudaGraphMemsetNodeGetParams(nodes[1], &fill));
    fill.value = rand() % 256;
    switch (rand() % 3) {
    case 0:
        return CHECK(cudaGraphExecKernelNodeSetParams(graph.executable, nodes[0], &kernel));
    case 1:
        return CHECK(cudaGraphExecMemsetNodeSetParams(graph.executable, nodes[1], &fill));
    default:
        CHECK(cudaGraphNodeGetEnabled(graph.executable, nodes[0], &enabled));
        CHECK(cudaGraphNodeSetEnabled(graph.executable, nodes[0], !enabled));
    }
}

static void instantiate(Graph &graph, cudaGraph_t captured)
{
    if (graph.executable)
        CHECK(cudaGraphExecDestroy(graph.executable));
    graph.graph = captured;
    CHECK(cudaGraphInstantiate(&graph.executable, captured, 0));
}

// The driver refuses an update now and then, not alike in each run. A new graph then does the same.
static void update(Graph &graph, cudaGraph_t captured)
{
    cudaGraphExecUpdateResultInfo result;
    cudaError_t status;
    unsigned enabled;

    CHECK(cudaGraphNodeGetEnabled(graph.executable, node_at(graph, 0), &enabled));
    status = cudaGraphExecUpdate(graph.executable, captured, &result);
    if (status != cudaErrorGraphExecUpdateFailure)
        return CHECK(status);
    instantiate(graph, captured);
    CHECK(cudaGraphNodeSetEnabled(graph.executable, node_at(graph, 0), enabled));
}

static void take_step(Graph &graph)
{
    switch (graph.graph ? rand() % 10 : 0) {
    case 0:
        graph.shape = rand();
        return instantiate(graph, capture(graph));
    case 1:
        if (!is_uncountable)
            update(graph, capture(graph));
        return;
    case 2:
        return CHECK(cudaGraphUpload(graph.executable, stream));
    case 3:
        if (graph.is_chain && !is_uncountable)
            change_node(graph);
        return;
    case 4:
        return launch(plain_kernel(), stream);
    case 5: // Only the graph itself keeps these two launches apart.
        CHECK(cudaGraphLaunch(graph.executable, stream));
        CHECK(cudaGraphLaunch(graph.executable, branch));
        return link(branch, stream);
    default:
        return CHECK(cudaGraphLaunch(graph.executable, stream));
    }
}

int main(int count, char **arguments)
{
    Results last;

    is_uncountable = count > 2;
    for (cudaStream_t *made : {&stream, &branch, &elsewhere})
        CHECK(cudaStreamCreateWithFlags(made, cudaStreamNonBlocking));
    for (cudaEvent_t *made : {&link_event, &outside_event})
        CHECK(cudaEventCreate(made));
    CHECK(cudaMallocHost(&pinned, sizeof(*pinned)));
    CHECK(cudaMalloc(&results, sizeof(*results)));
    CHECK(cudaMemset(results, 0, sizeof(*results)));
    CHECK(cudaDeviceSynchronize());
    srand(atoi(arguments[1]));
    for (int step = 0; step < 100; step++)
        take_step(graphs[rand() % GRAPHS]);
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpy(&last, results, sizeof(last), cudaMemcpyDeviceToHost));
    printf("%u %u\n", last.hash, pageable_out);
    for (int kernel = 0; kernel < KERNELS; kernel++)
        printf("kernel%d %u\n", kernel, last.threads[kernel]);
}
