// A kernel that sits just within the registers for its number of waves.
#define __global__ __attribute__((global))
extern "C" int hipLaunchKernel(...);

constexpr int weights = 19;

extern "C" __global__ void crowded(float *x, int n)
{
    int t = __builtin_amdgcn_workitem_id_x();
    float w[weights];

    for (int j = 0; j < weights; j++)
        w[j] = x[t + 64 * j];
    for (int i = 0; i < n; i++) {
        float v = x[t + i];

        if (v > 3)
            v /= i + 2;
        for (int j = 0; j < weights; j++)
            v = v * w[j] + 1;
        x[t + i] = v;
    }
}
