// For -G, whose line table shows neither inlined calls nor where ways join. "runs N" is as in
// lines.cu.
#include <cstdio>

__device__ __forceinline__ int leaf(int n)
{
    if (n & 1)        // runs 192
        return n * 3; // runs 192
    return n + 2;     // runs 0
}

__device__ __forceinline__ int middle(int n)
{
    int first = leaf(n); // runs 64

    return first + leaf(n + 2); // runs 64
}

template <int DEPTH> __device__ __forceinline__ int descend(int n)
{
    return descend<DEPTH - 1>(n + 1) + 1; // recursion
}

template <> __device__ __forceinline__ int descend<0>(int n)
{
    return 5 * n; // runs 32
}

__device__ int tripled(int n)
{
    if (n < 10)   // runs 32
        return 7; // runs 10
    return 3 * n; // runs 22
}

__global__ void kernel(int *sum)
{
    int self = threadIdx.x, odd = 2 * self + 1;
    int value = middle(odd) + middle(odd + 4); // runs 32

    value += leaf(odd) + leaf(3); // runs 32
    if (self < 5 &&               // runs 32
        self % 2)                 // runs 5
        value++;                  // runs 2
    atomicAdd(sum, value + tripled(self) + descend<3>(self));
}

int main()
{
    int *sum, total = 0;

    cudaMalloc(&sum, sizeof(total));
    cudaMemcpy(sum, &total, sizeof(total), cudaMemcpyHostToDevice);
    kernel<<<1, 32>>>(sum);
    if (cudaMemcpy(&total, sum, sizeof(total), cudaMemcpyDeviceToHost) != cudaSuccess)
        return 1;
    std::printf("%d\n", total);
}
