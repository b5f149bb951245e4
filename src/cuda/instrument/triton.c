#include "cuda/instrument/triton.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/set.h"
#include "image/cubin.h"

static int take_kernel_name(const struct cubin_function *function, void *names)
{
    return set_add(names, span_of_string(function->name)) < 0 ? -ENOMEM : 0;
}

/* The kernel's metadata has the settings from which Triton made ptxas's command line. */
static void add_with_options(const char *stem, struct span ptx, struct origin *found)
{
    static const char extra_key[] = "\"ptx_options\": \"";
    const char *unoptimised = secure_getenv("DISABLE_PTXAS_OPT"), *extra;
    struct buffer path = {0}, metadata = {0}, options = {0};

    buffer_printf(&path, "%s.json", stem);
    file_read(buffer_string(&path), &metadata);
    if (span_contains(buffer_span(&metadata), "\"enable_fp_fusion\": false"))
        buffer_append_string(&options, "--fmad=false ");
    if (unoptimised && *unoptimised && strchr("1tTyY", *unoptimised))
        buffer_append_string(&options, "--opt-level 0 ");
    if ((extra = strstr(buffer_string(&metadata), extra_key))) {
        extra += strlen(extra_key);
        buffer_append(&options, extra, strcspn(extra, "\""));
    }
    origin_add_input(found, CU_JIT_INPUT_PTX, ptx, buffer_span(&options), NULL);
    found->incomplete |= metadata.failed || options.failed;
    buffer_free(&path);
    buffer_free(&metadata);
    buffer_free(&options);
}

static bool read_beside(const char *stem, struct span cubin, struct origin *found)
{
    struct buffer path = {0};
    struct span bytes;
    bool same;

    buffer_printf(&path, "%s.cubin", stem);
    same = !file_map(buffer_string(&path), &bytes) && bytes.size >= cubin.size &&
           span_equal(span_of(bytes.data, cubin.size), cubin);
    file_unmap(bytes);
    buffer_truncate(&path, 0);
    buffer_printf(&path, "%s.ptx", stem);
    if (same && !file_map(buffer_string(&path), &bytes)) {
        add_with_options(stem, bytes, found);
        file_unmap(bytes);
    }
    buffer_free(&path);
    return found->inputs.count;
}

/* The environment as it is now: PyTorch points Triton at a cache of its own. */
static void append_triton_cache(struct buffer *path)
{
    const char *folder = secure_getenv("TRITON_CACHE_DIR"), *home = secure_getenv("TRITON_HOME");

    if (!home || !*home)
        home = secure_getenv("HOME");
    if (folder && *folder)
        buffer_append_string(path, folder);
    else
        buffer_printf(path, "%s/.triton/cache", home ? home : "");
}

static void search_cache(struct span cubin, struct origin *found)
{
    struct buffer stem = {0};
    struct set kernels = {0};
    struct dirent *entry;
    size_t folder_size;
    DIR *folder;

    append_triton_cache(&stem);
    folder_size = stem.size;
    folder = opendir(buffer_string(&stem));
    if (folder)
        cubin_each_function(cubin, take_kernel_name, &kernels, &(struct fault){0});
    /* A Triton image has one kernel, and perhaps a few helpers. */
    while (folder && kernels.members.count < 8 && !found->inputs.count &&
           (entry = readdir(folder))) {
        for (size_t i = 0; i < kernels.members.count; i++) {
            buffer_truncate(&stem, folder_size);
            buffer_printf(&stem, "/%s/%.150s", entry->d_name, set_string(&kernels, i));
            if (read_beside(buffer_string(&stem), cubin, found))
                break;
        }
    }
    if (folder)
        closedir(folder);
    set_free(&kernels);
    buffer_free(&stem);
}

void triton_find_ptx(struct span cubin, const char *path, struct origin *found)
{
    const char *extension = path ? strrchr(path, '.') : NULL;
    struct buffer stem = {0};

    if (extension)
        buffer_append(&stem, path, extension - path);
    if (!extension || !read_beside(buffer_string(&stem), cubin, found))
        search_cache(cubin, found);
    buffer_free(&stem);
}
