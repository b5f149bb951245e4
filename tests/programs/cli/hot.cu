// slow() does more work than cheap(), which has more threads.
#include <cuda_runtime.h>

__device__ float out[1024];
__device__ unsigned total;

__global__ void cheap()
{
    out[threadIdx.x] = 1;
}

__global__ void slow(int rounds)
{
    float x = out[threadIdx.x], y = out[32];

#pragma unroll
    for (int i = 0; i < 1024; i++)
        x = x * y + 1; // the hottest line, though a thread passes it once
#pragma unroll 1
    for (int i = 0; i < rounds; i++)
        x = x * x + y;
    atomicAdd(&total, (unsigned)x);
    if (rounds < 0)
        x = x * 3 + 5; // never, though it may become a select
    out[threadIdx.x] = x;
}

int main()
{
    slow<<<1, 32>>>(10);
    for (int i = 0; i < 3; i++)
        cheap<<<2, 256>>>();
    return cudaDeviceSynchronize();
}
