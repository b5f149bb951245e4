/*
 * Libraries opened at first use. Linking them would load them into every process that has the
 * library preloaded, ahead of the program's own copies. Never call these under a lock: the dynamic
 * loader has one of its own, which constructors run under.
 */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

#include "base/fault.h"

/* The wheel brings its own copies of some libraries, under names that no program asks for. */
#ifdef BUNDLED_PREFIX
#define BUNDLED(file) BUNDLED_PREFIX file
#else
#define BUNDLED(file) file
#endif

typedef void *(*dlsym_function)(void *handle, const char *name);

/* The dlsym that follows ours: another tool's, or glibc's. Calls no libc string function. */
dlsym_function loader_next_dlsym(void);

/* Looks up without our hooks, and leaves no error for the program's dlerror(). */
void *loader_find(void *handle, const char *name);

struct lazy_library {
    const char *file;
    int open_flags;           /* Beyond RTLD_NOW and RTLD_LOCAL. */
    const char *const *names; /* A leading '?' marks a function that may be absent. */
    size_t count;
    void *functions; /* A struct of `count` function pointers, in the order of `names`. */
    atomic_int state;
};

/* Fills in the functions, once. -ENOENT if the library or a function is missing. */
int lazy_library_open(struct lazy_library *library, struct fault *fault);

/*
 * List a library's functions once, in a macro that applies its argument to each name:
 *
 *     #define ZLIB_FUNCTIONS(X) X(uncompress) X(compress)
 *     LAZY_LIBRARY(zlib, "libz.so.1", ZLIB_FUNCTIONS);
 *     ... lazy_library_open(&zlib_library, fault) ... zlib.uncompress(...)
 */
#define LAZY_POINTER(name) __typeof__(&name) name;
#define LAZY_NAME(name) #name,
#define LAZY_OPTIONAL_NAME(name) "?" #name,
#define LAZY_LIBRARY(variable, file_name, LIST)                                                    \
    static struct {                                                                                \
        LIST(LAZY_POINTER)                                                                         \
    } variable;                                                                                    \
    static struct lazy_library variable##_library = {                                              \
        .file = (file_name),                                                                       \
        .names = (const char *const[]){LIST(LAZY_NAME)},                                           \
        .count = sizeof(variable) / sizeof(void *),                                                \
        .functions = &variable,                                                                    \
    }
