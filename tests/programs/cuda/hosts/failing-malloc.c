/*
 * A preload that fails allocation number FAIL_ALLOCATION of those that libgpuprof.so makes, and
 * then creates the file FAIL_MARK.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

static bool fails(const void *caller)
{
    static _Atomic long made;
    const char *wanted = getenv("FAIL_ALLOCATION"), *mark = getenv("FAIL_MARK");
    Dl_info from;

    if (!wanted || !mark || !dladdr(caller, &from) || !strstr(from.dli_fname, "libgpuprof") ||
        ++made != strtol(wanted, NULL, 10))
        return false;
    close(creat(mark, 0666));
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_calloc(count, size);
}

void *realloc(void *old, size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_realloc(old, size);
}

char *strdup(const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = fails(__builtin_return_address(0)) ? NULL : __libc_malloc(size);

    return copy ? memcpy(copy, text, size) : NULL;
}
