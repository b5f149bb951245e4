// Which number up to 10,000 takes the most Collatz steps to reach 1?
#include <cstdio>

__device__ int count_steps(unsigned long n)
{
    int steps = 0;
    while (n != 1) {
        if (n == 0)
            return -1;
        if (n % 2 == 0)
            n /= 2;
        else
            n = 3 * n + 1;
        steps++;
    }
    return steps;
}

__global__ void collatz(int *steps, int limit)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < limit)
        steps[i] = count_steps(i + 1);
}

int main()
{
    const int limit = 10000;
    static int steps[limit];
    int *on_device = nullptr, best = 0;

    cudaMalloc(&on_device, sizeof(steps));
    collatz<<<(limit + 255) / 256, 256>>>(on_device, limit);
    cudaMemcpy(steps, on_device, sizeof(steps), cudaMemcpyDeviceToHost);
    if (cudaError_t error = cudaGetLastError()) {
        fprintf(stderr, "collatz: %s\n", cudaGetErrorName(error));
        return 1;
    }
    for (int i = 0; i < limit; i++)
        best = steps[i] > steps[best] ? i : best;
    printf("%d takes %d steps\n", best + 1, steps[best]);
}
