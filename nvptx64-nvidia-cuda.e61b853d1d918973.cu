// Two modules for the driver to link. "runs N" is as in lines.cu.
__device__ void elsewhere(int round);

#ifdef CALLER
extern "C" __global__ void linked()
{
#pragma unroll 1
    for (int round = 0; round < 5; round++)
        elsewhere(round); // runs 176
}
#else
__device__ int passed;

__device__ void elsewhere(int round)
{
    if (round == 1 && threadIdx.x < 8) // runs 176
        asm volatile("exit;");
    atomicAdd(&passed, round); // runs 168
}
#endif