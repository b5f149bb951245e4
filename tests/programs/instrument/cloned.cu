// With relocatable code, nvlink gives the function that both kernels reach a numbered name.
__device__ __noinline__ void leaf(int *sum, int value)
{
    atomicAdd(sum, value);
}

__device__ __noinline__ void middle(int *sums, int value)
{
    leaf(sums, value);
    leaf(sums + 1, value);
}

extern "C" __global__ void indirectly(int *sums)
{
    middle(sums, threadIdx.x);
}

extern "C" __global__ void directly(int *sums)
{
    if (threadIdx.x < 7)
        leaf(sums + 2, 1);
}
