// A kernel whose launch bounds allow 32 registers, and with -DCALLEE the function that it calls.
#include <cstdio>

#ifdef CALLEE
extern "C" __device__ unsigned advance(unsigned *p, unsigned v, int n)
{
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < p[i]; j++) {
            if (v & 1)
                v += p[j];
            for (int k = 0; k < (v & 7); k++)
                if (p[k] > v)
                    v /= 3;
        }
    }
    return v;
}
#else
extern "C" __device__ unsigned advance(unsigned *p, unsigned v, int n);

extern "C" __global__ void __launch_bounds__(256, 8) bounded(unsigned *p, int n)
{
    p[8 + threadIdx.x] = advance(p, threadIdx.x, n);
}

int main()
{
    unsigned *device, host[8 + 256] = {3, 1, 4, 1, 5, 9, 2, 6}, sum = 0;

    cudaMalloc(&device, sizeof(host));
    cudaMemcpy(device, host, sizeof(host), cudaMemcpyHostToDevice);
    bounded<<<1, 256>>>(device, 4);
    if (cudaMemcpy(host, device, sizeof(host), cudaMemcpyDeviceToHost))
        return 1;
    for (unsigned value : host)
        sum += value;
    printf("%u\n", sum);
}
#endif
