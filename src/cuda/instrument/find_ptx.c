#include "cuda/instrument/find_ptx.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/log.h"
#include "cuda/driver.h"
#include "image/cubin.h"

static int no_ptx(unsigned architecture, const char *variant, struct fault *fault)
{
    return fault_set(fault, ENOENT,
                     "it has no PTX for this device, so it ran without counters; add "
                     "'-gencode arch=compute_%u%.1s,code=compute_%u%.1s' to its nvcc flags",
                     architecture, variant, architecture, variant);
}

static int from_fatbin(struct fatbin fatbin, const char *name, unsigned architecture,
                       struct origin *found, struct fault *fault)
{
    struct fatbin_entry ptx = {0}, cubin = {0};
    struct buffer storage = {0};
    struct image image;
    int error = fatbin_best(fatbin, IMAGE_ELF, architecture, &cubin, fault);

    if (error >= 0)
        error = fatbin_best(fatbin, IMAGE_PTX, architecture, &ptx, fault);
    if (error < 0)
        return error;
    /* Kernels that need one architecture's own instructions are empty in PTX for any other. */
    if (!error || (cubin.variant && cubin.variant != ptx.variant))
        return no_ptx(cubin.variant ? cubin.architecture : architecture, &cubin.variant, fault);
    if (cubin.architecture > ptx.architecture)
        log_warning("%s: counting its PTX for sm_%u in place of its code for sm_%u, which differs "
                    "wherever it tests __CUDA_ARCH__",
                    name, ptx.architecture, cubin.architecture);

    error = fatbin_extract(&ptx, &storage, &image, fault);
    if (!error)
        origin_add_input(found, CU_JIT_INPUT_PTX, image.bytes);
    buffer_free(&storage);
    return error;
}

static void add_input(struct origin *found, const struct input *input, const char *name,
                      unsigned architecture)
{
    struct span bytes = buffer_span(&input->bytes);
    const struct origin *compiled = NULL;
    struct fault ignored;
    struct fatbin fatbin;

    if (input->type == CU_JIT_INPUT_PTX || input->type == CU_JIT_INPUT_CUBIN)
        compiled = origins_find(bytes);
    if (compiled && compiled->source.size) {
        if (!found->source.size) {
            buffer_append_span(&found->source_name, buffer_span(&compiled->source_name));
            buffer_append_span(&found->source, buffer_span(&compiled->source));
        }
        input = &compiled->inputs.items[0];
    }
    if (input->type != CU_JIT_INPUT_FATBINARY || fatbin_open(&bytes, &fatbin, &ignored) ||
        from_fatbin(fatbin, name, architecture, found, &ignored))
        origin_add_input(found, input->type, buffer_span(&input->bytes));
}

static int take_kernel_name(const char *function, unsigned registers, void *names)
{
    (void)registers;
    return set_add(names, span_of_string(function)) < 0 ? -ENOMEM : 0;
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
        origin_add_input(found, CU_JIT_INPUT_PTX, bytes);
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

/*
 * Triton runs ptxas itself, and the copy of the PTX in its cubins lacks the line information. Its
 * cache has the real one, as <hash>/<kernel>.ptx beside <kernel>.cubin.
 */
static void from_triton_cache(struct span cubin, struct origin *found)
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
        cubin_each_register_count(cubin, take_kernel_name, &kernels, &(struct fault){0});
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

static bool has_ptx(const struct origin *origin)
{
    for (size_t i = 0; i < origin->inputs.count; i++)
        if (origin->inputs.items[i].type == CU_JIT_INPUT_PTX)
            return true;
    return false;
}

int find_ptx(const struct load_input *loaded, unsigned architecture, struct origin *found,
             struct fault *fault)
{
    const char *name = buffer_string(&loaded->name);
    const struct origin *known = loaded->is_fatbin ? NULL : origins_find(loaded->image.bytes);
    int error = 0;

    if (loaded->relocatable)
        return fault_set(
            fault, ENOENT,
            "it is relocatable device code (-rdc), and nvlink keeps no PTX of the linked "
            "whole, so it ran without counters; build it without -rdc, or with gpuprof-cc");
    if (loaded->is_fatbin)
        error = from_fatbin(loaded->fatbin, name, architecture, found, fault);
    else if (known)
        for (size_t i = 0; i < known->inputs.count; i++)
            add_input(found, &known->inputs.items[i], name, architecture);
    else if (loaded->image.format == IMAGE_PTX)
        origin_add_input(found, CU_JIT_INPUT_PTX, loaded->image.bytes);
    else
        from_triton_cache(loaded->image.bytes, found);

    if (!error && found->incomplete)
        return -ENOMEM;
    return error || has_ptx(found) ? error : no_ptx(architecture, "", fault);
}
