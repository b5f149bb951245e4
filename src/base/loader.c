#include "base/loader.h"

#include <dlfcn.h>
#include <errno.h>
#include <sched.h>
#include <string.h>

#if defined(__x86_64__)
#define OLDEST_GLIBC "GLIBC_2.2.5"
#elif defined(__aarch64__)
#define OLDEST_GLIBC "GLIBC_2.17"
#else
#error "gpuprof supports x86-64 and aarch64"
#endif

#define MOST_FUNCTIONS 256

enum {
    CLOSED,
    PUBLISHING,
    OPEN,
};

/* A sanitizer's runtime calls dlsym before it is ready to check anything. */
__attribute__((no_sanitize("address", "thread", "undefined"))) dlsym_function
loader_next_dlsym(void)
{
    static volatile dlsym_function next;

    if (!next) {
        /* dlvsym alone would skip another tool's override, which has no version. */
        dlsym_function from_glibc = (dlsym_function)dlvsym(RTLD_NEXT, "dlsym", OLDEST_GLIBC);

        next = (dlsym_function)from_glibc(RTLD_NEXT, "dlsym");
    }
    return next;
}

void *loader_find(void *handle, const char *name)
{
    void *found = loader_next_dlsym()(handle, name);

    if (!found)
        dlerror();
    return found;
}

static int find_functions(const struct lazy_library *library, void **found, struct fault *fault)
{
    void *handle = dlopen(library->file, RTLD_NOW | RTLD_LOCAL | library->open_flags);

    if (!handle) {
        const char *reason = dlerror();

        return fault_set(fault, ENOENT, "cannot open %s", reason ? reason : library->file);
    }
    for (size_t i = 0; i < library->count; i++) {
        const char *name = library->names[i];

        found[i] = loader_find(handle, name + (name[0] == '?'));
        if (!found[i] && name[0] != '?')
            return fault_set(fault, ENOENT, "%s has no %s", library->file, name);
    }
    return 0;
}

int lazy_library_open(struct lazy_library *library, struct fault *fault)
{
    int closed = CLOSED, error;
    void *found[MOST_FUNCTIONS]; /* A hook that failed for want of memory would miss its event. */

    if (library->state == OPEN)
        return 0;
    if (library->count > MOST_FUNCTIONS)
        return fault_set(fault, E2BIG, "too many functions are wanted from %s", library->file);
    /* Threads that race each do the slow part; one publishes. */
    error = find_functions(library, found, fault);
    if (!error && atomic_compare_exchange_strong(&library->state, &closed, PUBLISHING)) {
        memcpy(library->functions, found, library->count * sizeof(*found));
        library->state = OPEN;
    }
    while (!error && library->state != OPEN)
        sched_yield();
    return error;
}
