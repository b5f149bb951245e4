// Lets one source be both a CUDA program and plain C++ that runs the same threads one by one on the
// CPU. The counts that LLVM's own runtime gives for namespace `subject` there are the oracle.
#pragma once

#include <csetjmp>
#include <cstdio>
#include <cstdlib>

#define NOINLINE __attribute__((noinline))
#define UNCOUNTED __attribute__((no_profile_instrument_function))

#ifdef __CUDACC__

#define BOTH __host__ __device__
#ifdef __CUDA_ARCH__
#define EXIT_THREAD() asm volatile("exit;" ::: "memory")
#else
#define EXIT_THREAD() __builtin_trap()
#endif
// No branch may depend on these, since the CPU has no neighbours to ask.
#define BARRIER() __syncthreads()
#define SHUFFLE(value)                                                                             \
    asm volatile("{ .reg .b32 got; shfl.sync.bfly.b32 got, %0, 1, 31, -1;"                         \
                 "st.volatile.u32 [%1], got; }" ::"r"(value),                                      \
                 "l"(&shuffled))
__device__ unsigned shuffled;

#ifdef __NVCC__
#define THREAD_NUMBER (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * blockIdx.x))
#else
#define THREAD_NUMBER                                                                              \
    (__nvvm_read_ptx_sreg_tid_x() +                                                                \
     __nvvm_read_ptx_sreg_ntid_x() *                                                               \
         (__nvvm_read_ptx_sreg_tid_y() +                                                           \
          __nvvm_read_ptx_sreg_ntid_y() * __nvvm_read_ptx_sreg_ctaid_x()))
#endif

inline void check(cudaError_t error)
{
    if (error != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorName(error));
        exit(1);
    }
}

inline void run_threads(void (*kernel)(unsigned *, unsigned), unsigned blocks, unsigned width,
                        unsigned height, unsigned *results, unsigned argument)
{
    size_t size = blocks * width * height * sizeof(unsigned);
    unsigned *on_device;

    check(cudaMalloc(&on_device, size));
    check(cudaMemset(on_device, 0, size));
    kernel<<<blocks, dim3(width, height)>>>(on_device, argument);
    check(cudaGetLastError());
    check(cudaMemcpy(results, on_device, size, cudaMemcpyDeviceToHost));
    check(cudaFree(on_device));
}

#else

#define BOTH
#define __device__
#define __global__

static jmp_buf thread_end;
static unsigned thread_number;

UNCOUNTED static void leave_thread()
{
    longjmp(thread_end, 1);
}

// Like the device's asm, this is not known to end the thread.
UNCOUNTED NOINLINE __attribute__((weak)) void exit_thread()
{
    leave_thread();
}

#define EXIT_THREAD() exit_thread()
#define BARRIER() asm volatile("" ::: "memory")
#define SHUFFLE(value) asm volatile("" ::"r"(value))
#define THREAD_NUMBER thread_number

inline void run_threads(void (*kernel)(unsigned *, unsigned), unsigned blocks, unsigned width,
                        unsigned height, unsigned *results, unsigned argument)
{
    void (*volatile opaque)(unsigned *, unsigned) = kernel;

    for (thread_number = 0; thread_number < blocks * width * height; thread_number++) {
        if (!setjmp(thread_end))
            opaque(results, argument);
    }
}

#endif

// Prints a digest of the threads' results, which instrumentation must not change.
inline void launch(const char *name, void (*kernel)(unsigned *, unsigned), unsigned blocks,
                   unsigned width, unsigned height, unsigned argument)
{
    unsigned count = blocks * width * height, digest = 0;
    unsigned *results = static_cast<unsigned *>(calloc(count, sizeof(unsigned)));

    run_threads(kernel, blocks, width, height, results, argument);
    for (unsigned i = 0; i < count; i++)
        digest = digest * 31 + results[i];
    printf("%s %08x\n", name, digest);
    free(results);
}

#define LAUNCH(kernel, ...) launch(#kernel, subject::kernel, __VA_ARGS__)
