#include "../common.h"

static __device__ __attribute__((noinline)) int helper(int x)
{
    if (x < 5)
        return same(x);
    return 0;
}

static __global__ void right(int *results)
{
    results[THREAD_INDEX] = helper(THREAD_INDEX);
}

void launch_right(int *results)
{
    right<<<1, 30>>>(results);
}
