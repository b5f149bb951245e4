// Tiled: shared memory, barriers, and an inner loop that must stay unrolled.
#include "bench.cuh"

constexpr int tile = 32;

__global__ void matmul(int n, const float *a, const float *b, float *c)
{
    __shared__ float left[tile][tile], right[tile][tile];
    int x = threadIdx.x, y = threadIdx.y, column = blockIdx.x * tile + x,
        row = blockIdx.y * tile + y;
    float sum = 0;

    for (int start = 0; start < n; start += tile) {
        left[y][x] = a[row * n + start + x];
        right[y][x] = b[(start + y) * n + column];
        __syncthreads();
        for (int k = 0; k < tile; k++)
            sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}

int main()
{
    const int n = 2048;
    std::vector<float> ones(n * n, 1);
    float *a = to_device(ones), *b = to_device(ones), *c = to_device(ones);

    for (int round = 0; round < 4; round++)
        matmul<<<dim3(n / tile, n / tile), dim3(tile, tile)>>>(n, a, b, c);
    require(from_device(c + n * n - 1) == n, "the product");
}
