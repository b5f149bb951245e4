#include "cuda/sass/find_cupti.h"

#include <dlfcn.h>
#include <errno.h>

#include "base/array.h"
#include "base/file.h"
#include "core/config.h"
#include "core/program.h"
#include "cuda/driver.h"

#define OLDEST_RELEASE 12

/* `folder` may be empty, and otherwise ends with a slash. CUPTI is never newer than the driver. */
static bool open_in(struct span top, const char *folder, int flags, struct buffer *path)
{
    for (int release = cuda_driver_version() / 1000; release >= OLDEST_RELEASE; release--) {
        buffer_truncate(path, 0);
        buffer_append_span(path, top);
        buffer_printf(path, "%slibcupti.so.%d", folder, release);
        if (!path->failed && dlopen(buffer_string(path), RTLD_NOW | RTLD_LOCAL | flags))
            return true;
        dlerror();
    }
    return false;
}

/* NVIDIA's Python packages share one folder from CUDA 13 on, and had one each before. */
static bool open_beside(const char *file, struct buffer *path)
{
    struct span folder = span_of(file, file ? (size_t)(file_base_name(file) - file) : 0);

    return folder.size &&
           (open_in(folder, "", 0, path) || open_in(folder, "../../cuda_cupti/lib/", 0, path));
}

static bool open_in_toolkit(const char *toolkit, struct buffer *path)
{
    static const char *const folders[] = {"/lib64/", "/extras/CUPTI/lib64/", "/lib/"};

    for (size_t i = 0; toolkit && i < COUNT_OF(folders); i++)
        if (open_in(span_of_string(toolkit), folders[i], 0, path))
            return true;
    return false;
}

int find_cupti(const void *caller, struct buffer *path, struct fault *fault)
{
    const char *named = config_variable("GPUPROF_CUPTI"), *reason;
    const struct span nowhere = {0};

    if (named) {
        buffer_append_string(path, named);
        if (dlopen(named, RTLD_NOW | RTLD_LOCAL))
            return buffer_status(path);
        reason = dlerror();
        return fault_set(fault, ENOENT, "cannot open GPUPROF_CUPTI: %s", reason ? reason : named);
    }
    if (open_in(nowhere, "", RTLD_NOLOAD, path) || open_beside(program_file_at(caller), path) ||
        open_in(nowhere, "", 0, path) || open_in_toolkit(config_variable("CUDA_HOME"), path) ||
        open_in_toolkit(config_variable("CUDA_PATH"), path) ||
        open_in_toolkit("/usr/local/cuda", path))
        return 0;
    return fault_set(fault, ENOENT, "there is no libcupti.so; " CUPTI_ADVICE);
}
