#include "cuda/instrument/compiler.h"

#include <dlfcn.h>
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

#include "base/loader.h"
#include "core/program.h"
#include "core/status.h"

enum {
    CLOSED,
    PUBLISHING,
    OPEN,
};

static void find_functions(const struct compiler_kind *kind, void *handle, const char *version,
                           const char *suffix, void **found)
{
    for (size_t i = 0; i < kind->count; i++) {
        char name[100];

        snprintf(name, sizeof(name), "%s%s%s", *suffix ? "__" : "", kind->names[i], suffix);
        found[i] = version ? dlvsym(handle, name, version) : loader_find(handle, name);
        if (!found[i])
            dlerror();
    }
}

/* Threads that race each look the functions up; one publishes. */
static void publish(struct compiler *compiler, void *const *found)
{
    int closed = CLOSED;

    if (atomic_compare_exchange_strong(&compiler->state, &closed, PUBLISHING)) {
        memcpy(compiler->functions, found, sizeof(compiler->functions));
        compiler->state = OPEN;
    }
    while (compiler->state != OPEN)
        sched_yield();
}

/* No library that is opened in this file is ever closed, since we keep pointers into it. */
const struct compiler *compiler_linked(const struct compiler_kind *kind, struct compiler *compiler,
                                       const char *soname, const char *suffix, const void *caller)
{
    void *found[COMPILER_MOST_FUNCTIONS] = {0}, *handle;
    int saved_errno = errno;

    if (compiler->state == OPEN)
        return compiler;
    find_functions(kind, RTLD_NEXT, soname, suffix, found);
    /* Under an RTLD_LOCAL plugin it is not in the global scope, and it may have been renamed. */
    if (!found[0] && (handle = dlopen(soname, RTLD_LAZY | RTLD_NOLOAD)))
        find_functions(kind, handle, soname, suffix, found);
    if (!found[0] && (handle = program_open_library_at(caller)))
        find_functions(kind, handle, soname, suffix, found);
    if (program_open_library_at(found[0]))
        publish(compiler, found);
    errno = saved_errno;
    return compiler;
}

/* The position of the hooked function, or -1. Sets `suffix` to what follows it in `name`. */
__attribute__((no_sanitize("address", "thread"))) static int
find_hooked(const struct compiler_kind *kind, const char *name, const char **suffix)
{
    bool has_suffix = name[0] == '_' && name[1] == '_';

    for (size_t i = 0; i < kind->hooked; i++) {
        const char *wanted = kind->names[i];

        for (*suffix = has_suffix ? name + 2 : name; *wanted && **suffix == *wanted; wanted++)
            ++*suffix;
        if (!*wanted && **suffix == (has_suffix ? '_' : 0))
            return (int)i;
    }
    return -1;
}

__attribute__((no_sanitize("address", "thread"))) bool
compiler_hooks_name(const struct compiler_kind *kind, const char *name)
{
    const char *suffix;

    return find_hooked(kind, name, &suffix) >= 0;
}

void *compiler_hook(struct compiler_kind *kind, const char *name, void *real)
{
    void *found[COMPILER_MOST_FUNCTIONS] = {0}, *handle = program_open_library_at(real);
    const char *suffix;
    int hooked = find_hooked(kind, name, &suffix);

    if (!handle || hooked < 0)
        return real;
    find_functions(kind, handle, NULL, suffix, found);
    if (found[hooked] != real)
        return real;
    for (size_t i = 0; i < COMPILER_LOOKED_UP_COUNT; i++) {
        publish(&kind->looked_up[i], found);
        if (!memcmp(kind->looked_up[i].functions, found, sizeof(found)))
            return kind->hooks[i][hooked];
    }
    status_skip(program_file_at(real), "the process has too many copies of it to watch");
    return real;
}

void compiler_fetch(const struct compiler *compiler, size_t position, void *work,
                    struct buffer *bytes)
{
    int (*get_size)(void *, size_t *) = compiler->functions[position];
    int (*get)(void *, void *) = compiler->functions[position + 1];
    size_t size = 0;

    if (!get_size || !get || get_size(work, &size) || !size || !buffer_extend(bytes, size) ||
        get(work, bytes->data))
        buffer_free(bytes);
}
