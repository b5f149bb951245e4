/* libc's ways to end a program without its exit handlers. Its own exit() does not come here. */
#include "preload/endings.h"

#include <alloca.h>
#include <dlfcn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/loader.h"
#include "core/ending.h"

#define EXPORT __attribute__((visibility("default")))
#define REAL_FUNCTIONS(X) X(_exit) X(_Exit) X(execv) X(execve) X(execvp) X(execvpe) X(fexecve)

static struct {
    REAL_FUNCTIONS(LAZY_POINTER)
} next;

void endings_find_real(void)
{
#define FIND(name) next.name = (__typeof__(&name))loader_find(RTLD_NEXT, #name);
    REAL_FUNCTIONS(FIND)
}

/* Another library's constructor may run before ours. */
#define REAL(name) (next.name ? (void)0 : endings_find_real(), next.name)

EXPORT void _exit(int status)
{
    ending_save_before_exit();
    REAL(_exit)(status);
    __builtin_unreachable();
}

EXPORT void _Exit(int status)
{
    ending_save_before_exit();
    REAL(_Exit)(status);
    __builtin_unreachable();
}

static int failed(int result)
{
    ending_note_failed_exec();
    return result;
}

EXPORT int execv(const char *path, char *const arguments[])
{
    ending_save_before_exec();
    return failed(REAL(execv)(path, arguments));
}

EXPORT int execve(const char *path, char *const arguments[], char *const environment[])
{
    ending_save_before_exec();
    return failed(REAL(execve)(path, arguments, environment));
}

EXPORT int execvp(const char *file, char *const arguments[])
{
    ending_save_before_exec();
    return failed(REAL(execvp)(file, arguments));
}

EXPORT int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    ending_save_before_exec();
    return failed(REAL(execvpe)(file, arguments, environment));
}

EXPORT int fexecve(int fd, char *const arguments[], char *const environment[])
{
    ending_save_before_exec();
    return failed(REAL(fexecve)(fd, arguments, environment));
}

enum listed_form {
    FORM_EXECL,
    FORM_EXECLE,
    FORM_EXECLP,
};

/* The arguments go on the stack, since a child between fork and exec may not allocate. */
static int exec_listed(enum listed_form form, const char *path, const char *first, va_list rest)
{
    size_t count = 1;
    char **arguments;
    va_list counting;

    va_copy(counting, rest);
    for (const char *argument = first; argument; argument = va_arg(counting, const char *))
        count++;
    va_end(counting);
    arguments = alloca(count * sizeof(*arguments));
    arguments[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        arguments[i] = va_arg(rest, char *);
    ending_save_before_exec();
    if (form == FORM_EXECLE)
        return failed(REAL(execve)(path, arguments, va_arg(rest, char *const *)));
    return failed(form == FORM_EXECLP ? REAL(execvp)(path, arguments)
                                      : REAL(execv)(path, arguments));
}

#define DEFINE_LISTED(name, form)                                                                  \
    EXPORT int name(const char *path, const char *first, ...)                                      \
    {                                                                                              \
        va_list rest;                                                                              \
        int result;                                                                                \
        va_start(rest, first);                                                                     \
        result = exec_listed(form, path, first, rest);                                             \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }
DEFINE_LISTED(execl, FORM_EXECL)
DEFINE_LISTED(execle, FORM_EXECLE)
DEFINE_LISTED(execlp, FORM_EXECLP)
