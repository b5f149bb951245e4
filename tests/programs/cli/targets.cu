// A virtual call and a call through a pointer, with known numbers of calls to each target.
#include <cstdio>

struct shape {
    __device__ virtual int area(int size) const = 0;
};

struct square : shape {
    __device__ int area(int size) const override
    {
        return size * size;
    }
};

struct line : shape {
    __device__ int area(int size) const override
    {
        return size & 1;
    }
};

static __device__ int twice(int value)
{
    return 2 * value;
}
static __device__ int negate(int value)
{
    return -value;
}
static __device__ int unused(int value)
{
    return value + 1;
}

__device__ int (*steps[])(int) = {twice, negate, unused};
__device__ const shape *shapes[2];
__device__ int total;

extern "C" __global__ void kernel(int rounds)
{
    static square one;
    static line other;

    shapes[0] = &one, shapes[1] = &other;
    __syncthreads();
    for (int i = 0; i < rounds; i++) {
        int area = shapes[threadIdx.x % 10 == 0]->area(i);

        atomicAdd(&total, steps[threadIdx.x < 8](area));
    }
}

int main()
{
    int sum = 0;

    kernel<<<1, 40>>>(50);
    if (cudaMemcpyFromSymbol(&sum, total, sizeof(sum)))
        return 1;
    std::printf("%d\n", sum);
}
