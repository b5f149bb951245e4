#include <cstdio>

#include "common.h"

static __device__ __attribute__((noinline)) int twin(int value)
{
    return value < 3 ? 1 : 0;
}

namespace
{
__global__ void nameless(int *result)
{
    *result = twin(threadIdx.x) + clamp<5>(threadIdx.x);
#ifdef RELOCATABLE
    across(threadIdx.x);
#endif
}
} // namespace

template <int> __global__ void absent()
{
}

int main()
{
    int *result;

    if (cudaMalloc(&result, sizeof(*result)) != cudaSuccess)
        return 1;
    nameless<<<1, 10>>>(result);
    run_second(result);
#ifndef __CUDA_ARCH__
    // The host registers this kernel, but the device's compiler never sees it.
    if (!result)
        absent<1><<<1, 1>>>();
#endif
    printf("%d\n", cudaDeviceSynchronize());
}
