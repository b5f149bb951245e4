// Barriers that a profile tempts LLVM to copy. Compiled as HIP, it is only the kernels.
#ifdef __HIP__
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __syncthreads __builtin_amdgcn_s_barrier
#define THREAD __builtin_amdgcn_workitem_id_x()
extern "C" int hipLaunchKernel(...);
#else
#include <cstdio>
#define THREAD threadIdx.x
#endif

// Control-height reduction would merge the two rare branches, and give each outcome a barrier.
extern "C" __global__ void rare_branches(int *out, int *notes, int rare)
{
    __shared__ int row[256];
    int t = THREAD;

    if (t == rare)
        notes[0] = 1;
    row[t] = t + 1;
    __syncthreads();
    if (t == rare + 100)
        notes[1] = 1;
    out[t] = row[(t + 1) % 256];
}

// In training the loop runs twice, so peeling would give each of its first rounds a barrier.
extern "C" __global__ void short_loop(volatile int *out, int rounds)
{
    int t = THREAD;

    do {
        out[t] = out[t] + 1;
        __syncthreads();
    } while (out[t] - (t + 1) % 256 - 1 < rounds);
}

#ifndef __HIP__
int main()
{
    int *device, host[256];
    long sum = 0;

    cudaMalloc(&device, 2 * sizeof(host));
    rare_branches<<<1, 256>>>(device, device + 256, 5);
    short_loop<<<1, 256>>>(device, 2);
    if (cudaMemcpy(host, device, sizeof(host), cudaMemcpyDeviceToHost))
        return 1;
    for (int value : host)
        sum += value;
    printf("%ld\n", sum);
}
#endif
