// Compute-bound: a short loop with two ways out.
#include "bench.cuh"

__global__ void mandelbrot(int side, int limit, int *steps)
{
    int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    float real = -2 + 3.0F * column / side, imaginary = -1.5F + 3.0F * row / side, x = 0, y = 0;
    int step = 0;

    while (step < limit && x * x + y * y < 4) {
        float next = x * x - y * y + real;

        y = 2 * x * y + imaginary;
        x = next;
        step++;
    }
    steps[row * side + column] = step;
}

int main()
{
    const int side = 4096, limit = 500;
    int *steps = to_device(std::vector<int>(side * side));

    for (int round = 0; round < 5; round++)
        mandelbrot<<<dim3(side / 32, side / 8), dim3(32, 8)>>>(side, limit, steps);
    require(from_device(steps + side * side / 2 + side / 2) == limit && from_device(steps) == 1,
            "a point inside the set and one outside");
}
