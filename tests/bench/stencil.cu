// Memory-bound, with several branches and no loop.
#include "bench.cuh"

__global__ void stencil(int side, const float *in, float *out)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;

    if (x >= side || y >= side)
        return;
    int at = y * side + x;
    float centre = in[at];
    float left = x > 0 ? in[at - 1] : centre, right = x + 1 < side ? in[at + 1] : centre;
    float up = y > 0 ? in[at - side] : centre, down = y + 1 < side ? in[at + side] : centre;

    out[at] = (left + right + up + down) / 4;
}

int main()
{
    const int side = 5000;
    float *a = to_device(std::vector<float>(side * side, 3));
    float *b = to_device(std::vector<float>(side * side, 0));
    dim3 block(32, 8), grid((side + 31) / 32, (side + 7) / 8);

    for (int round = 0; round < 20; round++) {
        stencil<<<grid, block>>>(side, a, b);
        stencil<<<grid, block>>>(side, b, a);
    }
    require(from_device(b + side) == 3, "the mean");
}
