// Four warps. A comment gives the line's threads and warps.
__device__ volatile int out[128];

__global__ void kernel(int rounds)
{
    int lane = threadIdx.x % 32;

    out[threadIdx.x] = 1; // 128 in 4
    if (lane == 0) {
#pragma unroll 1
        for (int i = 0; i < rounds; i++)
            out[threadIdx.x] = i; // 40 in 40
    }
    __syncwarp();
    if (threadIdx.x < 40) {
        __nanosleep(1); // 40 in 2
    }
}

int main()
{
    kernel<<<1, 128>>>(10);
    return cudaDeviceSynchronize();
}
