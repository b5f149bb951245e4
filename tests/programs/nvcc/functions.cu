// Functions that share a name, and one that both sides run. 32 threads run the kernel.
__host__ __device__ int both(int x)
{
    if (x < 0)
        return x * x;
    return x + 1;
}

__device__ int both(float x)
{
    return int(x);
}

static __global__ void kernel(int *p, int flag)
{
    auto called = [=](int i) { p[i] = both(i); };
    auto uncalled = [=](int i) { p[i] = both(2.f); };

    called(threadIdx.x);
    if (flag)
        uncalled(0);
}

int main(int count, char **)
{
    int *p, sum = 0;

    cudaMalloc(&p, 32 * sizeof(*p));
    for (int i = 0; i < 3; i++)
        sum += both(-count);
    kernel<<<1, 32>>>(p, 0);
    return cudaDeviceSynchronize() + sum - 3;
}

template <class T, bool Wide> struct Box;
template <class T> struct Box<T, true> {
    __device__ T unused()
    {
        return T();
    }
};
