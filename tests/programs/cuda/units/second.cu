#include "common.h"

static __device__ __attribute__((noinline)) int twin(int value)
{
    return value < 4 ? 2 : 0;
}

__device__ int across(int value)
{
    return value < 2 ? 1 : 0;
}

static __global__ void local_kernel(int *result)
{
    *result = twin(threadIdx.x) + clamp<5>(threadIdx.x);
}

void run_second(int *result)
{
    local_kernel<<<1, 100>>>(result);
}
