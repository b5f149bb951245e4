// "runs N" is how many times a thread runs that line, in one launch of each kernel.
#include <cstdio>

__device__ __forceinline__ int digits(unsigned n)
{
    int count = 0;

#pragma unroll 1
    do {
        n /= 10; // runs 479
        count++;
    } while (n);
    return count;
}

__device__ __noinline__ void note(int *out, int value)
{
    atomicAdd(out + 2, value); // runs 34
}

__global__ void first(int *out, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x; // runs 128

    if (i >= n) // runs 128, jumps 28 or 100
        return;
    atomicAdd(out, digits(i)); // runs 100
    if (i % 3 == 0)            // runs 100, jumps 34 or 66
        note(out, i);          // runs 34
    if (i > 2 * n)
        out[3] = i * 7; // runs 0
}

namespace space
{
template <class T> __global__ void second(T *out, int n)
{
    if (threadIdx.x < n)
        atomicAdd(out + 1, digits(10 * threadIdx.x + 5)); // runs 100
}
} // namespace space

int main()
{
    int *out, sums[4] = {0};

    cudaMalloc(&out, sizeof(sums));
    cudaMemcpy(out, sums, sizeof(sums), cudaMemcpyHostToDevice);
    first<<<2, 64>>>(out, 100);
    space::second<<<1, 100>>>(out, 100);
    if (cudaMemcpy(sums, out, sizeof(sums), cudaMemcpyDeviceToHost) != cudaSuccess)
        return 1;
    std::printf("%d %d %d %d\n", sums[0], sums[1], sums[2], sums[3]);
}
