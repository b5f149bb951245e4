// One thread goes round one loop more than 2^32 times, beside others that do not.
#include "oracle.h"

namespace subject
{

__global__ void marathon(unsigned *results, unsigned extra)
{
    unsigned self = THREAD_NUMBER, total = 0;
    unsigned long long rounds = self == 5 ? (1ull << 32) + extra : self;

    for (unsigned long long i = 0; i < rounds; i++)
        asm volatile("" : "+r"(total));
    results[self] = total + 1;
}

} // namespace subject

int main()
{
    LAUNCH(marathon, 1, 40, 1, 12345);
}
