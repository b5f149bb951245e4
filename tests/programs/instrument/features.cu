// What must survive a swap of the image. "runs N" is as in lines.cu.
#include <cooperative_groups.h>
#include <cstdio>

__device__ int total;
__constant__ int factor;
__managed__ int shared_with_host = 5;

__global__ void variables()
{
    atomicAdd(&total, factor * shared_with_host); // runs 160
}

__global__ void greet(int n)
{
    if (threadIdx.x == 3)
        printf("thread 3 of %d\n", n); // runs 1
}

// Launched with as many blocks as the build without counters could hold.
__global__ void __launch_bounds__(256) together(int rounds, int *out)
{
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
        if (blockIdx.x == 0 && threadIdx.x == round)
            out[0] += round + 1; // runs 3
        cooperative_groups::this_grid().sync();
    }
}

__global__ void __cluster_dims__(2) clustered(int *out)
{
    __shared__ int mine;
    auto cluster = cooperative_groups::this_cluster();

    mine = blockIdx.x + 1;
    cluster.sync();
    if (threadIdx.x == 0)
        out[1 + blockIdx.x] = *cluster.map_shared_rank(&mine, cluster.block_rank() ^ 1); // runs 2
    cluster.sync();
}

// Threads that have left do not hold up a barrier or a shuffle.
__global__ void leavers(int *out, int n)
{
    int sum = 0;

    if (threadIdx.x >= 50)
        return;
#pragma unroll 1
    for (int i = threadIdx.x; i < n; i += 50) {
        sum += __shfl_sync(~0U, i, 0);
        __syncthreads();
        atomicAdd(out + 3, sum); // runs 120
    }
}

int main()
{
    int three = 3, *out, results[4] = {0}, processors;
    void *arguments[] = {&three, &out};
    cudaGraphExec_t runnable;
    cudaStream_t stream;
    cudaGraph_t graph;

    cudaMalloc(&out, sizeof(results));
    cudaMemset(out, 0, sizeof(results));
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    variables<<<1, 32, 0, stream>>>();
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&runnable, graph);
    cudaMemcpyToSymbol(factor, &three, sizeof(three));
    shared_with_host += 2;
    for (int i = 0; i < 5; i++)
        cudaGraphLaunch(runnable, stream);
    greet<<<1, 8>>>(8);
    cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0);
    if (cudaLaunchCooperativeKernel((void *)together, 6 * processors, 256, arguments) !=
        cudaSuccess)
        return 1;
    clustered<<<2, 32>>>(out);
    leavers<<<1, 64>>>(out, 120);
    if (cudaMemcpy(results, out, sizeof(results), cudaMemcpyDeviceToHost) != cudaSuccess ||
        cudaMemcpyFromSymbol(&three, total, sizeof(three)) != cudaSuccess)
        return 1;
    std::printf("%d %d %d %d %d\n", three, results[0], results[1], results[2], results[3]);
}
