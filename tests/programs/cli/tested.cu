// Each of the kernel's five lines runs in one instantiation or the other.
template <int N> __global__ void tested(int *p, int flag)
{
    if (flag)
        p[0] = N;
    else
        p[1] = N;
}

void launch_untested(int *p);

int main(int argc, char **)
{
    int *p;

    cudaMalloc(&p, 1024);
    tested<1><<<1, 32>>>(p, 0);
    tested<2><<<1, 32>>>(p, 1);
    if (argc > 1)
        launch_untested(p);
    return cudaDeviceSynchronize();
}
