// A whole program that builds with -nocudainc, in a fraction of the time that CUDA's headers take.
// Its kernel has the front-end counts of work.cu's.
struct dim3 {
    unsigned x, y = 1, z = 1;
    dim3(unsigned width) : x(width)
    {
    }
};

extern "C" {
unsigned __cudaPushCallConfiguration(dim3, dim3, unsigned long = 0, void * = nullptr);
int cudaLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
int cudaDeviceSynchronize();
}

#ifndef WORK
#define WORK work
#endif

extern "C" __attribute__((global)) void WORK(unsigned rounds)
{
    for (unsigned i = 0; i < rounds; i++) {
        if ((__nvvm_read_ptx_sreg_tid_x() + i) % 3 == 0)
            asm volatile("membar.cta;");
    }
}

#ifdef MAIN
int MAIN()
#else
int main()
#endif
{
    WORK<<<1, 40>>>(6);
    return cudaDeviceSynchronize();
}
