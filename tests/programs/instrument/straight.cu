// Kernels without branches, which is all that the stand-in for CUPTI can count.
__device__ int sum;

__device__ __forceinline__ void add(unsigned amount)
{
    *(volatile int *)&sum = amount; // inlined
}

extern "C" __global__ void work(unsigned amount)
{
    add(amount);     // first call
    add(amount * 3); // second call
}

extern "C" __global__ void other(unsigned amount)
{
    sum = amount; // other
}

extern "C" __global__ void never(unsigned amount)
{
    sum = amount + 1; // never
}
