/* Another tool's preload, which wraps two functions and finds the real ones with RTLD_NEXT. */
#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    __typeof__(&cuModuleLoadData) next = dlsym(RTLD_NEXT, "cuModuleLoadData");

    dprintf(STDOUT_FILENO, "tool: load\n");
    return next && next != cuModuleLoadData ? next(module, image) : CUDA_ERROR_UNKNOWN;
}

int usleep(useconds_t microseconds)
{
    __typeof__(&usleep) next = dlsym(RTLD_NEXT, "usleep");

    if (microseconds == 7000)
        dprintf(STDOUT_FILENO, "tool: sleep\n");
    return next && next != usleep ? next(microseconds) : -1;
}
