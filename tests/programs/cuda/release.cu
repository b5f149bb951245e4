// One launch of work(), with 40 threads and 6 rounds, calls is_wanted() 240 times and mark() 80
// times. It needs none of CUDA's headers, so what is built from it names no other file.
#define DEVICE __attribute__((device, noinline))

struct dim3 {
    unsigned x, y, z;
};

extern "C" {
unsigned __cudaPushCallConfiguration(dim3, dim3, unsigned long = 0, void * = nullptr);
int cudaLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
int cudaDeviceSynchronize();
}

extern "C" DEVICE void mark()
{
    asm volatile("membar.cta;");
}

extern "C" DEVICE void never()
{
    asm volatile("membar.gl;");
}

static DEVICE bool is_wanted(unsigned thread, unsigned round)
{
    return (thread + round) % 3 == 0 && thread < 100;
}

extern "C" __attribute__((global)) void work(unsigned rounds)
{
    for (unsigned i = 0; i < rounds; i++) {
        if (is_wanted(__nvvm_read_ptx_sreg_tid_x(), i))
            mark();
    }
    if (rounds > 100)
        never();
}

int main()
{
    work<<<dim3{1, 1, 1}, dim3{40, 1, 1}>>>(6);
    return cudaDeviceSynchronize();
}
