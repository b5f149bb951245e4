// CUDA does not load this file's image unless its kernel is launched.
__global__ void untested(int *p)
{
    int value = p[threadIdx.x];

    if (value > 3)
        p[32] = value;
    p[threadIdx.x] = value + 1;
}

void launch_untested(int *p)
{
    untested<<<1, 32>>>(p);
}
