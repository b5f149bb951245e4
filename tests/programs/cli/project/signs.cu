#include "signs.h"

__device__ int negatives;

__host__ __device__ int is_negative(int x)
{
#ifdef __CUDA_ARCH__
    if (x < 0)    // - 160
        return 1; // - 23
    return 0;     // - 137
#else
    return x >> 31 & 1; // 3 -
#endif
}

__global__ void tally(int first)
{
    if (is_negative(first + threadIdx.x)) // - 160
        atomicAdd(&negatives, 1);         // - 23
}

__global__ void never_launched()
{
    negatives = 0; // - 0
}

int count_negative(int first, int count)
{
    int result = -1;

    if (!is_negative(first)) // 3 -
        return 0;            // 0 -
    tally<<<1, count>>>(first);
    cudaMemcpyFromSymbol(&result, negatives, sizeof(result));
    return result; // 3 -
}
