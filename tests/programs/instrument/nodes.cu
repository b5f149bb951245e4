// A graph with every kind of node that a stream can stand in for. It is launched as it was made,
// after each node is changed by its own function, and after each is changed by the general one.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <vector>

#define ROW 64
#define ROWS 32
#define ROUNDS 3

__global__ void add(unsigned char *bytes, int amount)
{
    bytes[threadIdx.x] += amount; // add
}

#define CHECK(call) check(call, __LINE__)
static void check(cudaError_t status, int line)
{
    if (status) {
        printf("line %d: %s\n", line, cudaGetErrorName(status));
        exit(1);
    }
}

static unsigned char *on_device, *pinned;
static cudaArray_t array;
static cudaEvent_t awaited[ROUNDS], recorded[ROUNDS];
static int rounds[ROUNDS] = {0, 1, 2}, late_round = -1;
static void *arguments[2];

static void finish_late(void *round)
{
    usleep(100000);
    late_round = *(int *)round;
}

static void print(void *round)
{
    unsigned hash = 0;

    for (int i = 0; i < ROW * ROWS; i++)
        hash = hash * 31 + pinned[i];
    printf("round %d, after %d: %u\n", *(int *)round, late_round, hash);
}

static cudaMemcpy3DParms copy_rows(void *to, void *from, size_t to_row, size_t from_row,
                                   size_t rows)
{
    cudaMemcpy3DParms copy = {};

    copy.dstArray = to ? NULL : array;
    copy.srcArray = from ? NULL : array;
    copy.dstPtr = to ? cudaPitchedPtr{to, ROW, ROW, ROWS} : cudaPitchedPtr{};
    copy.srcPtr = from ? cudaPitchedPtr{from, ROW, ROW, ROWS} : cudaPitchedPtr{};
    copy.dstPos.y = to_row;
    copy.srcPos.y = from_row;
    copy.extent = {ROW, rows, 1};
    copy.kind = cudaMemcpyDefault;
    return copy;
}

// An executable graph takes no change to a fill or copy of several rows, or to that of an array.
struct Node {
    cudaGraphNodeType type;
    bool changes;
    cudaMemsetParams fill;
    cudaMemcpy3DParms copy;
};

static std::vector<Node> describe(int round)
{
    std::vector<Node> nodes = {{cudaGraphNodeTypeWaitEvent, true}};
    auto copy = [&](bool changes, cudaMemcpy3DParms parameters) {
        nodes.push_back({cudaGraphNodeTypeMemcpy, changes, {}, parameters});
    };

    for (unsigned size : {1, 2, 4})
        for (unsigned rows : {1, 2})
            nodes.push_back(
                {cudaGraphNodeTypeMemset,
                 rows == 1,
                 {on_device + nodes.size() * 2 * ROW, ROW,
                  (0x01020304u + round) & 0xffffffffu >> (32 - 8 * size), size, 5, rows}});
    nodes.push_back({cudaGraphNodeTypeKernel, true});
    copy(true, copy_rows(on_device + (20 + round) * ROW, on_device, 0, 0, 1));
    copy(false, copy_rows(on_device, on_device, 24, 4, 1));
    copy(false, copy_rows(NULL, on_device, 0, 0, 2));
    copy(false, copy_rows(on_device, NULL, 26, 0, 2));
    copy(false, copy_rows(pinned, on_device, 0, 0, ROWS));
    copy(false, copy_rows(pinned, pinned, 30, 0, 1));
    nodes.push_back({cudaGraphNodeTypeEmpty, false});
    nodes.push_back({cudaGraphNodeTypeHost, true});
    nodes.push_back({cudaGraphNodeTypeEventRecord, true});
    arguments[0] = &on_device;
    arguments[1] = &rounds[round];
    return nodes;
}

static void give_parameters(const Node &node, int round, cudaGraphNodeParams &given)
{
    const cudaMemsetParams &fill = node.fill;

    given.type = node.type;
    if (node.type == cudaGraphNodeTypeKernel)
        given.kernel = {(void *)add, dim3(1), dim3(ROW), 0, arguments};
    else if (node.type == cudaGraphNodeTypeMemset)
        given.memset = {fill.dst,         fill.pitch, fill.value,
                        fill.elementSize, fill.width, fill.height};
    else if (node.type == cudaGraphNodeTypeMemcpy)
        given.memcpy.copyParams = node.copy;
    else if (node.type == cudaGraphNodeTypeHost)
        given.host = {print, &rounds[round]};
    else if (node.type == cudaGraphNodeTypeWaitEvent)
        given.eventWait.event = awaited[round];
    else if (node.type == cudaGraphNodeTypeEventRecord)
        given.eventRecord.event = recorded[round];
}

static cudaError_t change_by_type(cudaGraphExec_t graph, cudaGraphNode_t handle, const Node &node)
{
    cudaKernelNodeParams kernel = {(void *)add, 1, ROW, 0, arguments};
    cudaHostNodeParams host = {print, &rounds[1]};

    switch (node.type) {
    case cudaGraphNodeTypeKernel:
        return cudaGraphExecKernelNodeSetParams(graph, handle, &kernel);
    case cudaGraphNodeTypeMemset:
        return cudaGraphExecMemsetNodeSetParams(graph, handle, &node.fill);
    case cudaGraphNodeTypeMemcpy:
        return cudaGraphExecMemcpyNodeSetParams(graph, handle, &node.copy);
    case cudaGraphNodeTypeHost:
        return cudaGraphExecHostNodeSetParams(graph, handle, &host);
    case cudaGraphNodeTypeWaitEvent:
        return cudaGraphExecEventWaitNodeSetEvent(graph, handle, awaited[1]);
    default:
        return cudaGraphExecEventRecordNodeSetEvent(graph, handle, recorded[1]);
    }
}

int main()
{
    cudaChannelFormatDesc bytes = cudaCreateChannelDesc<unsigned char>();
    std::vector<cudaGraphNode_t> handles;
    cudaGraphExec_t executable = NULL;
    cudaStream_t late;
    cudaGraph_t graph;
    float time;

    CHECK(cudaMalloc(&on_device, ROW * ROWS));
    CHECK(cudaMemset(on_device, 0, ROW * ROWS));
    CHECK(cudaMallocHost(&pinned, ROW * ROWS));
    CHECK(cudaMallocArray(&array, &bytes, ROW, 2));
    CHECK(cudaStreamCreateWithFlags(&late, cudaStreamNonBlocking));
    CHECK(cudaGraphCreate(&graph, 0));
    for (int round = 0; round < ROUNDS; round++) {
        std::vector<Node> nodes = describe(round);

        CHECK(cudaEventCreate(&awaited[round]));
        CHECK(cudaEventCreate(&recorded[round]));
        handles.resize(nodes.size());
        for (size_t i = 0; i < nodes.size(); i++) {
            cudaGraphNodeParams given = {};

            give_parameters(nodes[i], round, given);
            if (round == 0)
                CHECK(cudaGraphAddNode(&handles[i], graph, i ? &handles[i - 1] : NULL, NULL, i > 0,
                                       &given));
            else if (nodes[i].changes)
                CHECK(round == 1 ? change_by_type(executable, handles[i], nodes[i])
                                 : cudaGraphExecNodeSetParams(executable, handles[i], &given));
        }
        if (round == 0)
            CHECK(cudaGraphInstantiate(&executable, graph, 0));
        CHECK(cudaLaunchHostFunc(late, finish_late, &rounds[round]));
        CHECK(cudaEventRecord(awaited[round], late));
        CHECK(cudaGraphLaunch(executable, 0));
        CHECK(cudaStreamSynchronize(0));
        CHECK(cudaEventElapsedTime(&time, awaited[round], recorded[round]));
    }
}
