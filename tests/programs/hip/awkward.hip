// What IR instrumentation treats apart. A select is counted with a step
// that differs from lane to lane, and an indirect call has its targets profiled.
#include "runtime.h"

extern "C" __device__ __attribute__((noinline)) int callee(int x)
{
    return x + 1;
}

__device__ int (*volatile indirect)(int) = callee;

extern "C" __global__ void choose(int *results, int low, int high)
{
    results[THREAD_INDEX] = indirect(THREAD_INDEX < 10 ? low : high);
}

int main()
{
    void *results;
    int got[BLOCK_SIZE];

    if (hipMalloc(&results, sizeof(got)))
        return 1;
    choose<<<1, BLOCK_SIZE>>>(static_cast<int *>(results), 1, 2);
    return hipMemcpyDtoH(got, results, sizeof(got)) || got[9] != 2 || got[10] != 3;
}
