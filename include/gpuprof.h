/*
 * Profiling one region of a program's GPU work:
 *
 *     gpuprof_reset();
 *     ... launch kernels ...
 *     gpuprof_dump();
 *
 * There is nothing to link (before glibc 2.34, -ldl). Without libgpuprof.so in the process the
 * calls do nothing. Both wait for running kernels, and apply to every device and thread of the
 * process. They are not for signal handlers or stream callbacks.
 *
 * Each returns 1 if it was done, 0 if gpuprof is not loaded, and -1 if the profile could not be
 * written, in which case gpuprof has said why.
 */
#ifndef GPUPROF_H
#define GPUPROF_H

#include <dlfcn.h>
#include <string.h>

static inline int gpuprof_call_library(const char *name)
{
    void *found = dlsym(NULL, name); /* RTLD_DEFAULT, which not every language mode defines. */
    int (*function)(void);

    if (!found) {
        dlerror();
        return 0;
    }
    memcpy(&function, &found, sizeof(function));
    return function();
}

/* Opens a region: discards what has been counted since the last dump, or else since the start. */
static inline int gpuprof_reset(void)
{
    return gpuprof_call_library("gpuprof_library_reset");
}

/* Saves the counts now. If a region is open, closes it: nothing counts until the next reset. */
static inline int gpuprof_dump(void)
{
    return gpuprof_call_library("gpuprof_library_dump");
}

#endif
