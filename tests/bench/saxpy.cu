// Memory-bound, with no loop: all that counting can cost is paid by every short thread.
#include "bench.cuh"

__global__ void saxpy(int n, float a, const float *x, float *y)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;

    if (i < n)
        y[i] = a * x[i] + y[i];
}

int main()
{
    const int n = (1 << 25) - 7, rounds = 40;
    float *x = to_device(std::vector<float>(n, 1)), *y = to_device(std::vector<float>(n, 0));

    for (int round = 0; round < rounds; round++)
        saxpy<<<(n + 255) / 256, 256>>>(n, 2, x, y);
    require(from_device(y + n - 1) == 2 * rounds, "the sum");
}
