// This and right/util.hip each have a static `helper`, of different shapes.
#include "../common.h"

static __device__ __attribute__((noinline)) int helper(int x)
{
    return same(x);
}

namespace
{
__global__ void left(int *results)
{
    results[THREAD_INDEX] = helper(THREAD_INDEX);
}
} // namespace

void launch_left(int *results)
{
    left<<<1, 10>>>(results);
#ifndef __HIP_DEVICE_COMPILE__
    if (!results)
        absent<<<1, 1>>>(results);
#endif
}
