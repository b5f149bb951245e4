/*
 * A thin stand-in for the CUDA runtime, since the real one needs the driver's private tables. It
 * reaches the driver as the real one does: dlopen, one dlsym, then cuGetProcAddress for the rest.
 */
#pragma once

#include <cuda.h>
#include <stdbool.h>

/* The static library keeps its names to the program or plugin that links it, like the real one. */
#ifndef STATIC_RUNTIME
#pragma GCC visibility push(default)
#endif
#include <cuda_runtime_api.h>

/* What compilers call from the code that they generate. */
void **__cudaRegisterFatBinary(void *wrapper);
void __cudaRegisterFatBinaryEnd(void **handle);
void __cudaUnregisterFatBinary(void **handle);
char __cudaInitModule(void **handle);
void __cudaRegisterFunction(void **handle, const void *stub, char *function, const char *name, ...);
void __cudaRegisterVar(void **handle, const void *shadow, char *variable, const char *name, ...);
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream);
cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared, void *stream);
cudaError_t __cudaGetKernel(const void **kernel, const void *stub);
cudaError_t __cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                               size_t shared, cudaStream_t stream);
#ifndef STATIC_RUNTIME
#pragma GCC visibility pop
#endif

/* clang-format off */
#define DRIVER_FUNCTIONS(X)                                                                        \
    X(cuCtxGetCurrent) X(cuCtxSetCurrent) X(cuCtxSynchronize) X(cuDeviceGetAttribute)              \
    X(cuDeviceGetCount) X(cuDevicePrimaryCtxRelease) X(cuDevicePrimaryCtxReset)                    \
    X(cuDevicePrimaryCtxRetain) X(cuGetErrorName) X(cuGraphInstantiateWithFlags) X(cuGraphLaunch)  \
    X(cuInit) X(cuLaunchKernel) X(cuLibraryGetGlobal) X(cuLibraryGetKernel) X(cuLibraryLoadData)   \
    X(cuLibraryUnload) X(cuMemAlloc) X(cuMemAllocManaged) X(cuMemFree) X(cuMemFreeHost)            \
    X(cuMemHostAlloc) X(cuMemcpyDtoD) X(cuMemcpyDtoH) X(cuMemcpyHtoD) X(cuMemsetD8)                \
    X(cuStreamBeginCapture) X(cuStreamCreate) X(cuStreamDestroy) X(cuStreamEndCapture)             \
    X(cuStreamQuery) X(cuStreamSynchronize)
/* clang-format on */

#define AS_POINTER(name) __typeof__(&name) name;
extern struct runtime_driver {
    DRIVER_FUNCTIONS(AS_POINTER)
} runtime_driver;

/* Starts the driver and loads the images registered so far, before any context exists. */
CUresult runtime_start(void);
/* Also makes the primary context of the thread's device current. */
CUresult runtime_enter(void);
/* Keeps a failure as the thread's last error. The two sets of codes agree where it matters. */
cudaError_t runtime_leave(CUresult status);

CUresult runtime_find_kernel(const void *stub, CUkernel *kernel);
CUresult runtime_find_variable(const void *shadow, CUdeviceptr *address);
