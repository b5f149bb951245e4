// A translation unit without device code.
#include "common.h"

int main()
{
    void *results;

    if (hipMalloc(&results, BLOCK_SIZE * sizeof(int)))
        return 1;
    launch_left(static_cast<int *>(results));
    launch_right(static_cast<int *>(results));
    return hipDeviceSynchronize();
}
