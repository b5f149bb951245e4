#include "signs.h"

__global__ void own_kernel()
{
    if (threadIdx.x % 4 == 0) // - 48
        __threadfence();      // - 12
}

int main()
{
    own_kernel<<<2, 24>>>();
    return count_negative(-3, 32) != 3; // 1 -
}
