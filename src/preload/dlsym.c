/* Choosing what answers a call to dlsym(). dlsym_stub.S then jumps to it. */
#include <dlfcn.h>

#include "base/loader.h"
#include "cuda/hooks.h"
#include "cuda/instrument/lookup.h"
#include "hsa/start.h"

dlsym_function preload_choose_dlsym(void *handle, const char *name, const void *caller);

/*
 * Sanitizer runtimes come through here before their string functions work, so call none. RTLD_NEXT
 * is relative to the caller, which is another tool looking for what follows it: leave that alone.
 */
__attribute__((no_sanitize("address", "thread", "undefined"))) dlsym_function
preload_choose_dlsym(void *handle, const char *name, const void *caller)
{
#ifdef HAVE_CUDA
    if (handle != RTLD_NEXT && name && cuda_hooks_name(name, handle == RTLD_DEFAULT))
        return cuda_hooks_dlsym;
    if (handle != RTLD_NEXT && name && lookup_is_of_compiler(handle, name, caller))
        return lookup_compiler;
#endif
#ifdef HAVE_HSA
    if (handle != RTLD_NEXT && name && hsa_start_name(name))
        return hsa_start_dlsym;
#endif
    (void)handle;
    (void)name;
    (void)caller;
    return loader_next_dlsym();
}
