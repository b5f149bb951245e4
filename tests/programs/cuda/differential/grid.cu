// A persistent kernel with a grid barrier of its own, which needs 2 x 1024 threads on each
// multiprocessor to be resident at once. A block that waits for a second gives up.
#include <cstdio>

constexpr int weights = 8;
__device__ unsigned arrived, stuck;

extern "C" __global__ void persistent(float *x, int n, int rounds, long long patience)
{
    int t = blockIdx.x * blockDim.x + threadIdx.x;
    float w[weights];

    for (int j = 0; j < weights; j++)
        w[j] = x[j];
    for (int r = 1; r <= rounds; r++) {
        for (int i = t; i < n; i += gridDim.x * blockDim.x) {
            float v = x[i] + w[0];

            for (int j = 0; j < r && v < 100; j++) {
                if (v > 3)
                    v = v / (j + 2);
                else if (v < -1)
                    x[i ^ 1] = v;
                else
                    v = sqrtf(v + 9);
            }
            for (int j = 0; j < weights; j++)
                v = v * w[j] + 1;
            x[i] = v;
        }
        __syncthreads();
        if (threadIdx.x == 0) {
            long long start = clock64();

            atomicAdd(&arrived, 1);
            while (atomicAdd(&arrived, 0) < r * gridDim.x && !atomicAdd(&stuck, 0))
                if (clock64() - start > patience)
                    stuck = 1;
        }
        __syncthreads();
    }
}

// With an argument it makes one small launch, which the stand-in driver can run.
int main(int count, char **)
{
    int n = count > 1 ? 256 : 1 << 20, rounds = 4, processors, resident;
    long long patience = 1500000000;
    unsigned gave_up = 1, zero = 0;
    float *x;
    void *arguments[] = {&x, &n, &rounds, &patience};

    cudaMalloc(&x, n * sizeof(*x));
    cudaMemset(x, 0, n * sizeof(*x));
    if (count > 1) {
        persistent<<<1, 32>>>(x, n, rounds, patience);
        return cudaDeviceSynchronize();
    }
    cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0);
    for (int threads = 64; threads <= 1024; threads *= 2) {
        cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, persistent, threads, 0);
        printf("at least %d resident blocks of %d\n", resident, threads);
    }
    resident = resident < 2 ? resident : 2;
    printf("cooperative launch: %s\n",
           cudaGetErrorName(cudaLaunchCooperativeKernel((void *)persistent, resident * processors,
                                                        1024, arguments)));
    cudaMemcpyToSymbol(arrived, &zero, sizeof(zero));
    persistent<<<resident * processors, 1024>>>(x, n, rounds, patience);
    cudaMemcpyFromSymbol(&gave_up, stuck, sizeof(gave_up));
    puts(gave_up ? "plain launch: deadlock" : "plain launch: ends");
    return gave_up;
}
