// Functions with several ways out, which relocatable code keeps beside their inlined copies.
#include <cstdio>

__device__ int tripled(int n) // heading
{
    if (n < 10)
        return 7; // early
    n *= 3;
    return n; // late
}

__device__ void add_odd(int *sum, int n)
{
    if (n & 1)
        atomicAdd(sum, n); // body
} // end

__global__ void returns(int *sum)
{
    add_odd(sum, tripled(threadIdx.x));
}

int main()
{
    int *sum, total = 0;

    cudaMalloc(&sum, sizeof(total));
    cudaMemcpy(sum, &total, sizeof(total), cudaMemcpyHostToDevice);
    returns<<<1, 32>>>(sum);
    if (cudaMemcpy(&total, sum, sizeof(total), cudaMemcpyDeviceToHost) != cudaSuccess)
        return 1;
    std::printf("%d\n", total);
}
