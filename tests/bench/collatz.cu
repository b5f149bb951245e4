// Divergent: a loop of a few instructions with a branch in it, which is the worst case for
// counting.
#include "bench.cuh"

__global__ void collatz(int n, int *lengths)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x, length = 0;

    if (i >= n)
        return;
    for (unsigned long long value = i + 1; value != 1; length++)
        value = value & 1 ? 3 * value + 1 : value / 2;
    lengths[i] = length;
}

int main()
{
    const int n = 1 << 23;
    int *lengths = to_device(std::vector<int>(n));

    for (int round = 0; round < 5; round++)
        collatz<<<n / 256, 256>>>(n, lengths);
    require(from_device(lengths + 26) == 111, "the length of 27's sequence");
}
