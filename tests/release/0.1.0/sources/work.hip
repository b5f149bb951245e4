// One launch of `work` gives: work 256 threads and 200 with an item, triple 100, halve 100.
#include "runtime.h"

extern "C" __device__ __attribute__((noinline)) int triple(int x)
{
    return 3 * x + 1;
}

extern "C" __device__ __attribute__((noinline)) int halve(int x)
{
    return x / 2;
}

extern "C" __global__ void work(int *results, int count)
{
    int i = THREAD_INDEX;

    if (i < count && results) {
        if (i % 2)
            results[i] = triple(i);
        else
            results[i] = halve(i);
    }
}

extern "C" __global__ void endless(int forever)
{
    while (forever)
        __builtin_amdgcn_s_sleep(1);
}

void launch_work(int *results, void *stream)
{
    work<<<BLOCK_COUNT, BLOCK_SIZE, 0, stream>>>(results, ITEM_COUNT);
}

void launch_endless(void *stream)
{
    endless<<<1, BLOCK_SIZE, 0, stream>>>(1);
}
