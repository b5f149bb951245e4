#include <hip/hip_runtime.h>

__global__ void total(unsigned *sum, unsigned count)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        atomicAdd(sum, i);
}

int main()
{
    unsigned *on_device, sum = 0;

    if (hipMalloc(&on_device, sizeof(sum)) != hipSuccess ||
        hipMemcpy(on_device, &sum, sizeof(sum), hipMemcpyHostToDevice) != hipSuccess)
        return 1;
    total<<<2, 64>>>(on_device, 90);
    return hipMemcpy(&sum, on_device, sizeof(sum), hipMemcpyDeviceToHost) != hipSuccess ||
           sum != 90 * 89 / 2;
}
