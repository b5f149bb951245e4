// Relocatable code keeps a function beside its inlined copies, though nothing calls it.
#include <cstdio>

__device__ void add_odd(int *sum, int n) // heading
{
    if (n & 1)
        atomicAdd(sum, n); // body
} // end

__global__ void kernel(int *sum)
{
    add_odd(sum, threadIdx.x);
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
