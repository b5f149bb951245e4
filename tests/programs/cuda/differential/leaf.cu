// Recursion that ends in a function of another file, whose frame lies once on the same stack.
extern "C" __device__ unsigned advance(unsigned *p, unsigned v, int n);

#define AT_BOTTOM(p, s) advance((unsigned *)p, s, 2)
#include "stack.cu"
