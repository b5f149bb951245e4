// A block of 1,024 threads may use 64 registers each, and this kernel uses nearly all of them
// before it has any counters.
#include "oracle.h"

// clang-format off
#define EIGHT(step, at)                                                                            \
    step(at) step(at + 1) step(at + 2) step(at + 3) step(at + 4) step(at + 5) step(at + 6)         \
        step(at + 7)
#define ALL(step)                                                                                  \
    EIGHT(step, 0) EIGHT(step, 8) EIGHT(step, 16) EIGHT(step, 24) EIGHT(step, 32) EIGHT(step, 40)  \
        step(48) step(49) step(50) step(51)
// clang-format on
#define COUNT 52

namespace subject
{

__global__ void crowded(unsigned *results, unsigned rounds)
{
    unsigned self = THREAD_NUMBER, live[COUNT], total = 0;

#define START(i) live[i] = self * ((i) + 3);
#define STIR(i) live[i] = live[i] * live[((i) + 1) % COUNT] + 7;
#define FOLD(i) total = total * 5 + live[i];
#define WANDER(i)                                                                                  \
    while (live[i] % 4 == 1)                                                                       \
        live[i] = live[i] / 4 + live[(i) + 9] % 2 * 2;
    ALL(START)
#pragma unroll 1
    for (; rounds; rounds--) {
        ALL(STIR)
        EIGHT(WANDER, 0)
        EIGHT(WANDER, 8)
    }
    ALL(FOLD)
    results[self] = total;
}

} // namespace subject

int main()
{
    LAUNCH(crowded, 2, 1024, 1, 3);
}
