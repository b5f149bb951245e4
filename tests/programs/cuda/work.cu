// The device code of the scenarios. One launch of work(), with 40 threads and 6 rounds, adds 80 to
// `sum` and has the front-end counts 40, 240 and 80.
#ifndef WORK
#define WORK work
#endif

__device__ int sum;

extern "C" __global__ void WORK(unsigned rounds)
{
    for (unsigned i = 0; i < rounds; i++) {
        if ((threadIdx.x + i) % 3 == 0)
            asm volatile("red.add.s32 [%0], 1;" ::"l"(&sum) : "memory");
    }
}

// Stays running for a while. The loop is hidden from the compiler, so the only count is the entry.
extern "C" __global__ void linger(unsigned milliseconds)
{
    asm volatile("{ .reg .u64 now, end; .reg .pred early;\n"
                 "mov.u64 now, %%globaltimer;\n"
                 "mad.wide.u32 end, %0, 1000000, now;\n"
                 "again: nanosleep.u32 1000000;\n"
                 "mov.u64 now, %%globaltimer;\n"
                 "setp.lt.u64 early, now, end;\n"
                 "@early bra again; }" ::"r"(milliseconds));
}

extern "C" __global__ void crash(unsigned address)
{
    *(volatile int *)(unsigned long)address = 1;
}
