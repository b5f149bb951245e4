// One thread goes round one loop more than 2^32 times, beside others that do not.
#include "oracle.h"

namespace subject
{

__global__ void marathon(unsigned *results, unsigned extra)
{
    unsigned self = THREAD_NUMBER, total = 0;
    int rounds = self == 5 ? (1 << 30) + extra : self;

    // Two short loops, since a device runs one with a 64-bit index at half the speed.
#pragma unroll 1
    for (unsigned lap = 0; lap < extra; lap++) {
        for (int i = 0; i < rounds; i++)
            asm volatile("" : "+r"(total));
    }
    results[self] = total + 1;
}

} // namespace subject

int main()
{
    LAUNCH(marathon, 1, 40, 1, 4);
}
