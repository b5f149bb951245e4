// Products that a compiler may or may not fuse with the sums after the branch.
#include <cstdio>

extern "C" __global__ void products(float *out, int n)
{
    int t = threadIdx.x;
    float a = 1.1f + t / 777.f, b = 3.3f / (t + 1), c = .7f - t / 12345.f, d = 5.1f / (t + 3);
    float sum = 0;

    for (int i = 0; i < n; i++) {
        float product = a * b;

        if (i & t)
            sum += product;
        else
            sum -= c * d;
        a += c;
    }
    out[t] = sum;
}

int main()
{
    float *device, host[256];

    cudaMalloc(&device, sizeof(host));
    products<<<1, 256>>>(device, 37);
    if (cudaMemcpy(host, device, sizeof(host), cudaMemcpyDeviceToHost))
        return 1;
    for (float value : host)
        printf("%.9g\n", value);
}
