// A kernel that sits just within the registers for its number of waves. INLINING says whether its
// work is inlined. With -DPART=1 the file has only that work, and with -DPART=2 only the kernel.
#include "runtime.h"

#ifndef WEIGHTS
#define WEIGHTS 19
#endif
#ifndef INLINING
#define INLINING always_inline
#endif

__device__ void weigh(float *x, int n);

#if PART != 2
__device__ __attribute__((INLINING)) void weigh(float *x, int n)
{
    int t = __builtin_amdgcn_workitem_id_x();
    float w[WEIGHTS];

#pragma unroll
    for (int j = 0; j < WEIGHTS; j++)
        w[j] = x[t + 64 * j];
    for (int i = 0; i < n; i++) {
        float v = x[t + i];

        if (v > 3)
            v /= i + 2;
#pragma unroll
        for (int j = 0; j < WEIGHTS; j++)
            v = v * w[j] + 1;
        x[t + i] = v;
    }
}
#endif

#if PART != 1
extern "C" __global__ void crowded(float *x, int n)
{
    weigh(x, n);
}
#endif
