// A kernel that takes many registers unless the options of its load forbid that.
extern "C" __global__ void wide(float *x, int n)
{
    float values[96];

#pragma unroll
    for (int j = 0; j < 96; j++)
        values[j] = x[threadIdx.x + 32 * j];
    for (int i = 0; i < n; i++) {
        if (x[i] > 0)
#pragma unroll
            for (int j = 0; j < 96; j++)
                values[j] = values[j] * values[(j + 1) % 96] + 1;
    }
#pragma unroll
    for (int j = 0; j < 96; j++)
        x[threadIdx.x + 32 * j] = values[j];
}
