/* The calls with which a program's constructor and exit handler tell libomptarget of its images. */
#include <dlfcn.h>
#include <errno.h>

#include "base/loader.h"
#include "core/program.h"
#include "omphost/omphost.h"

#define EXPORT __attribute__((visibility("default")))

typedef void (*binary_function)(struct omp_binary *binary);

/* For programs that were linked with libomptarget alone: see preload/versions.map. */
EXPORT void linked_register_lib(struct omp_binary *binary);
EXPORT void linked_unregister_lib(struct omp_binary *binary);
__asm__(".symver linked_register_lib, __tgt_register_lib@VERS1.0");
__asm__(".symver linked_unregister_lib, __tgt_unregister_lib@VERS1.0");

static binary_function find_real(const struct omp_binary *binary, const char *name)
{
    int saved_errno = errno;
    binary_function real = (binary_function)loader_find(RTLD_NEXT, name);

    if (!real) /* Under an RTLD_LOCAL plugin, only the plugin itself leads to its libomptarget. */
        real = (binary_function)program_find_near(binary, name);
    errno = saved_errno;
    return real;
}

void linked_register_lib(struct omp_binary *binary)
{
    binary_function real = find_real(binary, "__tgt_register_lib");

    if (real)
        real(binary);
    omphost_register(binary);
}

void linked_unregister_lib(struct omp_binary *binary)
{
    binary_function real = find_real(binary, "__tgt_unregister_lib");

    omphost_collect();
    if (real)
        real(binary);
}
