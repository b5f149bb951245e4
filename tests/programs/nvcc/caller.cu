__host__ __device__ int scale(int x);

__global__ void kernel(int *p)
{
    p[threadIdx.x] = scale(threadIdx.x); // runs 32
}

int main()
{
    int *p, sum = 0;

    cudaMalloc(&p, 32 * sizeof(*p));

    kernel<<<1, 32>>>(p);
    for (int i = 0; i < 3; i++)
        sum += scale(i);
    return cudaDeviceSynchronize() + sum - 9;
}
