// As device code, a kernel with branches and an MC/DC bitmap. As C++, a program with the same
// records, which has LLVM's own runtime read a raw profile into them and write them out again.
#ifndef __CUDA__
#include <stdint.h>
#include <stdio.h>

#define __device__
#define __global__
#endif

extern "C" __device__ __attribute__((noinline)) bool wanted(unsigned value)
{
    return (value > 1 && value < 4) || value == 5;
}

extern "C" __global__ void work(unsigned rounds)
{
    for (unsigned i = 0; i < rounds; i++) {
        if (i != 4 && wanted(i))
            asm volatile("");
    }
}

#ifndef __CUDA__
extern "C" int __llvm_profile_merge_from_buffer(const char *profile, uint64_t size);

__attribute__((no_profile_instrument_function)) int main()
{
    alignas(8) static char profile[1 << 16];

    return __llvm_profile_merge_from_buffer(profile, fread(profile, 1, sizeof(profile), stdin));
}
#endif
