// work.cu with the device functions that stock clang 23's counters call, so that it links without
// gpuprof-cc. The uniform counter is raised when the whole warp is there.
#define RUNTIME extern "C" __device__ __attribute__((used, no_profile_instrument_function))

RUNTIME void __llvm_profile_instrument_gpu(unsigned long long *counter, unsigned long long *uniform,
                                           unsigned long long step)
{
    unsigned active;

    asm volatile("activemask.b32 %0;" : "=r"(active));
    asm volatile("red.add.u64 [%0], %1;" ::"l"(counter), "l"(step) : "memory");
    if (uniform && active == ~0u)
        asm volatile("red.add.u64 [%0], %1;" ::"l"(uniform), "l"(step) : "memory");
}

RUNTIME int __llvm_profile_sampling_gpu(unsigned)
{
    return 1;
}

#include "work.cu"
