// One function whose branch goes one way on the device, and another on the host.
__device__ volatile int on_device;
volatile int on_host;

__host__ __device__ void every_tenth(int i, volatile int *out)
{
    if (i % 10 == 0)
        *out = i;
#ifdef CHANGED
    while (*out > 100)
        *out = *out / 2;
#endif
}

__global__ void kernel()
{
    every_tenth(threadIdx.x, &on_device); // 10 of 96 threads
}

int main()
{
    for (int i = 0; i < 15; i++) // 2 of 15 calls
        every_tenth(i, &on_host);
    kernel<<<1, 96>>>();
    return cudaDeviceSynchronize();
}
