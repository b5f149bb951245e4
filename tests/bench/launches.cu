// Many tiny launches: the fixed cost of a kernel.
#include <chrono>

#include "bench.cuh"

__global__ void bump(int n, int *values)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;

    if (i < n)
        values[i]++;
}

int main()
{
    const int n = 100, rounds = 50000;
    int *values = to_device(std::vector<int>(n));

    bump<<<1, 128>>>(n, values);
    cudaDeviceSynchronize();
    auto start = std::chrono::steady_clock::now();

    for (int round = 0; round < rounds; round++)
        bump<<<1, 128>>>(n, values);
    require(from_device(values + n - 1) == rounds + 1, "the number of launches");
    std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;

    std::printf("%.0f launches a second\n", rounds / taken.count());
}
