/*
 * The little of HIP's interface that the tests use. With this in place of HIP's headers, every
 * clang compiles them, in a fraction of the time, for every version of the runtime.
 */
#pragma once

#include <stddef.h>

#ifdef __cplusplus
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define THREAD_INDEX                                                                               \
    (__builtin_amdgcn_workgroup_id_x() * BLOCK_SIZE + __builtin_amdgcn_workitem_id_x())

struct dim3 {
    unsigned x, y = 1, z = 1;
    dim3(unsigned size = 1) : x(size)
    {
    }
};

extern "C" {
int __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0, void *stream = nullptr);
int hipLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared,
                    void *stream);
#endif

/* Every launch has 256 threads, of which the first 200 have work. */
#define BLOCK_COUNT 4
#define BLOCK_SIZE 64
#define ITEM_COUNT 200

int hipSetDevice(int device);
int hipDeviceReset(void);
int hipDeviceSynchronize(void);
int hipGetLastError(void);
int hipMalloc(void **memory, size_t size);
int hipMemcpyDtoH(void *to, void *from, size_t size);
int hipStreamCreateWithFlags(void **stream, unsigned flags);
int hipModuleLoad(void **module, const char *path);
int hipModuleLoadData(void **module, const void *image);
int hipModuleUnload(void *module);
int hipModuleGetFunction(void **function, void *module, const char *name);
int hipModuleLaunchKernel(void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                          unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                          void *stream, void **arguments, void **extra);

/* work.hip */
void launch_work(int *results, void *stream);
void launch_endless(void *stream);

#ifdef __cplusplus
}
#endif
