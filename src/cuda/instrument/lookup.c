#include "cuda/instrument/lookup.h"

#include <dlfcn.h>

#include "base/loader.h"
#include "core/config.h"
#include "core/program.h"
#include "cuda/instrument/nvjitlink.h"
#include "cuda/instrument/nvrtc.h"

__attribute__((no_sanitize("address", "thread"))) static struct compiler_kind *
kind_of(const char *name)
{
    return compiler_hooks_name(&nvrtc_kind, name)       ? &nvrtc_kind
           : compiler_hooks_name(&nvjitlink_kind, name) ? &nvjitlink_kind
                                                        : NULL;
}

/* RTLD_DEFAULT stands for the global scope, and then for the caller's own libraries. */
static void *find_by_default(const char *name, const void *caller)
{
    void *found = loader_find(RTLD_DEFAULT, name);

    return found ? found : program_find_near(caller, name);
}

__attribute__((no_sanitize("address", "thread"))) bool
lookup_is_of_compiler(void *handle, const char *name, const void *caller)
{
    return kind_of(name) && config_get()->instrument &&
           (handle != RTLD_DEFAULT || find_by_default(name, caller));
}

void *lookup_compiler(void *handle, const char *name)
{
    void *real = handle == RTLD_DEFAULT ? find_by_default(name, __builtin_return_address(0))
                                        : loader_next_dlsym()(handle, name);

    return real ? compiler_hook(kind_of(name), name, real) : NULL;
}
