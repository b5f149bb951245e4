#include "profile/filters.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/file.h"

/* Tuned for each device, large, and not the user's to change. */
#define VENDOR_LIBRARIES                                                                           \
    "libcublas*,libcudnn*,libnccl*,libcufft*,libcurand*,libcusolver*,libcusparse*,libcutensor*,"   \
    "libcudss*,libcufile*,libnpp*,libnvjpeg*,libnvshmem*,libnvinfer*,libcupti*,libcuda.so*,"       \
    "libtorch_cuda*,libtensorflow*,xla_cuda_plugin*,libonnxruntime*,"                              \
    "librocblas*,librocfft*,librocrand*,librocsolver*,librocsparse*,libhipblas*,libMIOpen*,"       \
    "librccl*"

#define INSTALLED_PATHS                                                                            \
    "/lib/*,/lib64/*,/usr/lib/*,/usr/lib64/*,/usr/local/cuda[/-]*,/opt/cuda/*,/opt/rocm[/-]*,"     \
    "*/site-packages/*,*/dist-packages/*"

#define SYSTEM_SOURCES                                                                             \
    "/usr/include/*,/usr/local/include/*,*/targets/*-linux/include/*,*/include/c++/*,"             \
    "*/lib/clang/*/include/*," INSTALLED_PATHS

/* What CuPy generates for its own operations. */
#define VENDOR_KERNELS "cupy_*"

/* `patterns` has commas between them, and may be NULL; `names` ends with NULL. */
static bool matches(const char *patterns, const char *const *names)
{
    struct buffer pattern = {0};
    bool found = false;

    for (const char *at = patterns; at && *at && !found; at += *at == ',') {
        size_t size = strcspn(at, ",");

        buffer_truncate(&pattern, 0);
        buffer_append(&pattern, at, size);
        for (const char *const *name = names; *name && !found; name++)
            found = fnmatch(buffer_string(&pattern), *name, 0) == 0;
        at += size;
    }
    buffer_free(&pattern);
    return found;
}

static bool passes(const char *included, const char *excluded, const char *excluded_by_default,
                   const char *const *names)
{
    if (matches(excluded, names))
        return false;
    return included ? matches(included, names) : !matches(excluded_by_default, names);
}

/* Gives "space::kernel" for _ZN5space6kernelIfEEvPT_, and where its last part starts. */
static size_t append_source_name(const char *symbol, struct buffer *name)
{
    bool nested = !strncmp(symbol, "_ZN", 3);
    size_t last = 0;
    char *at;

    if (strncmp(symbol, "_Z", 2) != 0)
        return 0;
    for (at = (char *)symbol + 2 + nested;;) {
        size_t size = strtoul(at + (*at == 'L'), &at, 10);

        if (!size || size > strlen(at))
            return last;
        buffer_append_string(name, name->size ? "::" : "");
        last = name->size;
        buffer_append(name, at, size);
        at += size;
        if (!nested)
            return last;
    }
}

bool filters_want_kernel(const struct filters *filters, struct span symbol)
{
    struct buffer mangled = {0}, plain = {0};
    size_t last;
    bool wanted;

    buffer_append_span(&mangled, symbol);
    last = append_source_name(buffer_string(&mangled), &plain);
    wanted = passes(filters->kernels, filters->skipped_kernels, VENDOR_KERNELS,
                    (const char *const[]){buffer_string(&mangled),
                                          plain.size ? buffer_string(&plain) : NULL,
                                          buffer_string(&plain) + last, NULL});
    buffer_free(&mangled);
    buffer_free(&plain);
    return wanted;
}

bool filters_want_library(const struct filters *filters, const char *path)
{
    return passes(filters->libraries, filters->skipped_libraries, VENDOR_LIBRARIES,
                  (const char *const[]){path, file_base_name(path), NULL});
}

bool filters_call_installed(const char *path)
{
    return matches(INSTALLED_PATHS, (const char *const[]){path, NULL});
}

bool filters_call_system_source(const char *path)
{
    return matches(SYSTEM_SOURCES, (const char *const[]){path, NULL});
}
