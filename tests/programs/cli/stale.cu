// With "cpu" it does no GPU work, and with "abort" it crashes after its kernel.
#include <cstdlib>

__global__ void store(int *to)
{
    *to = 1;
}

int main(int argc, char **argv)
{
    int threads = argc > 1 ? 7 : 100;
    int *memory;

    if (argc > 1 && *argv[1] == 'c')
        return 0;
    cudaMalloc(&memory, sizeof(int));
    store<<<1, threads>>>(memory);
    cudaDeviceSynchronize();
    if (argc > 1)
        abort();
}
