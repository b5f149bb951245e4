// One function, defined once for the device's compilation and once for the host's.
#ifdef __CUDA_ARCH__
__host__ __device__ inline void increment(int &a)
{
    atomicAdd(&a, 1); // 0 32
}
#else
__host__ __device__ inline void increment(int &a)
{
    a++; // 1 0
}
#endif

__global__ void kernel(int *p)
{
    increment(*p);
}

int main()
{
    int count = 0, *p;

    increment(count);
    cudaMalloc(&p, sizeof(*p));
    kernel<<<1, 32>>>(p);
    return cudaDeviceSynchronize();
}
