// work.hip, and a recursive function whose frame any counters would enlarge.
#include "work.hip"

extern "C" __device__ __attribute__((noinline)) unsigned walk(const unsigned *p, int depth)
{
    unsigned kept = p[0], sum = 0;

    for (int c = 0; c < depth; c++) {
        if (p[c] & 1)
            sum += walk(p + 1, depth - 1);
        else if (sum & 2)
            sum ^= c;
        sum = sum * 3 + kept;
    }
    return sum;
}

extern "C" __global__ void recurse(unsigned *p, int depth)
{
    p[THREAD_INDEX] = walk(p, depth);
}
