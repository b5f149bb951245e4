// Two units of relocatable device code, that share a variable and a function pointer. With
// -DNESTED, a kernel also launches one. "runs N" is as in lines.cu.
#include <cstdio>

extern __device__ int total;
extern __device__ int (*chosen)(int);
__device__ int twice(int value);

#ifdef SECOND
__device__ int total = 1000;

__device__ int twice(int value)
{
    return 2 * value; // runs 40
}

static __device__ int square(int value)
{
    return value * value; // runs 8
}

__device__ int (*chosen)(int) = square;
#else
__global__ void child()
{
    atomicAdd(&total, 1); // nested 15
}

__global__ void parent()
{
    atomicAdd(&total, twice(threadIdx.x)); // runs 40
    if (threadIdx.x < 8)
        atomicAdd(&total, chosen(threadIdx.x)); // runs 8
#ifdef NESTED
    if (threadIdx.x < 3)
        child<<<1, 5>>>();
#endif
}

int main()
{
    int sum = 0;

    parent<<<1, 40>>>();
    if (cudaDeviceSynchronize() || cudaMemcpyFromSymbol(&sum, total, sizeof(sum)))
        return 1;
    std::printf("%d\n", sum);
}
#endif
