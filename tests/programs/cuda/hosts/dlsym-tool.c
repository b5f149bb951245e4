/* Another tool's preload, which overrides dlsym to wrap what programs find with it. */
#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#ifdef __aarch64__
#define FIRST_VERSION "GLIBC_2.17"
#else
#define FIRST_VERSION "GLIBC_2.2.5"
#endif

static __typeof__(&cuModuleLoadData) real_load;

static CUresult load(CUmodule *module, const void *image)
{
    dprintf(STDOUT_FILENO, "tool: load\n");
    return real_load(module, image);
}

void *dlsym(void *handle, const char *name)
{
    __typeof__(&dlsym) libc = dlvsym(RTLD_NEXT, "dlsym", FIRST_VERSION);
    __typeof__(&dlsym) next = libc(RTLD_NEXT, "dlsym");
    void *found = next(handle, name);

    if (!found || strcmp(name, "cuModuleLoadData") != 0 || real_load)
        return found;
    real_load = found;
    return load;
}
