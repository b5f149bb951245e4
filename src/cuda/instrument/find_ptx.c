#include "cuda/instrument/find_ptx.h"

#include <errno.h>

#include "base/log.h"
#include "cuda/driver.h"
#include "cuda/instrument/triton.h"

static int no_ptx(unsigned architecture, const char *variant, struct fault *fault)
{
    return fault_set(fault, ENOENT,
                     "it has no PTX for this device, so it ran without counters; add "
                     "'-gencode arch=compute_%u%.1s,code=compute_%u%.1s' to its nvcc flags",
                     architecture, variant, architecture, variant);
}

static int from_fatbin(struct fatbin fatbin, const char *name, unsigned architecture,
                       const struct jit_options *options, struct origin *found, struct fault *fault)
{
    struct fatbin_entry ptx = {0}, cubin = {0};
    struct buffer storage = {0};
    struct span ptxas_options;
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

    error = fatbin_ptxas_options(&ptx, &ptxas_options, fault);
    if (!error)
        error = fatbin_extract(&ptx, &storage, &image, fault);
    if (!error) /* The driver has no use for JIT options where it finds a cubin. */
        origin_add_input(found, CU_JIT_INPUT_PTX, image.bytes, ptxas_options,
                         cubin.architecture ? NULL : options);
    buffer_free(&storage);
    return error;
}

/* Adds an input of a link, or the whole image. One that NVRTC compiled is replaced by its PTX. */
static void add_input(struct origin *found, const struct input *input, const char *name,
                      unsigned architecture)
{
    struct span bytes = buffer_span(&input->bytes);
    struct origin compiled = {0};
    struct fault ignored;
    struct fatbin fatbin;

    if ((input->type == CU_JIT_INPUT_PTX || input->type == CU_JIT_INPUT_CUBIN) &&
        origins_find(bytes, &compiled) && compiled.source.size && !found->source.size) {
        buffer_append_span(&found->source_name, buffer_span(&compiled.source_name));
        buffer_append_span(&found->source, buffer_span(&compiled.source));
    }
    if (input->type == CU_JIT_INPUT_CUBIN && compiled.source.size && compiled.inputs.count)
        origin_copy_input(found, &compiled.inputs.items[0]);
    else if (input->type != CU_JIT_INPUT_FATBINARY || fatbin_open(&bytes, &fatbin, &ignored) ||
             from_fatbin(fatbin, name, architecture, &input->options, found, &ignored))
        origin_copy_input(found, input);
    origin_free(&compiled);
}

static int from_origin(const struct origin *known, const char *name, unsigned architecture,
                       struct origin *found, struct fault *fault)
{
    int unrepeatable = known->options.unrepeatable;

    found->options = known->options;
    found->incomplete |= known->incomplete;
    buffer_append_span(&found->source_name, buffer_span(&known->source_name));
    buffer_append_span(&found->source, buffer_span(&known->source));
    for (size_t i = 0; i < known->inputs.count; i++) {
        add_input(found, &known->inputs.items[i], name, architecture);
        if (known->inputs.items[i].options.unrepeatable)
            unrepeatable = known->inputs.items[i].options.unrepeatable;
    }
    if (unrepeatable)
        return fault_set(fault, ENOTSUP,
                         "it was linked with JIT option %d, which gpuprof cannot repeat",
                         unrepeatable);
    return 0;
}

static bool has_ptx(const struct origin *origin)
{
    for (size_t i = 0; i < origin->inputs.count; i++)
        if (origin->inputs.items[i].type == CU_JIT_INPUT_PTX)
            return true;
    return false;
}

int find_ptx(const struct load_input *loaded, const struct jit_options *options,
             unsigned architecture, struct origin *found, struct fault *fault)
{
    const char *name = buffer_string(&loaded->name);
    struct origin known = {0};
    int error = 0;

    if (loaded->relocatable)
        return fault_set(
            fault, ENOENT,
            "it is relocatable device code (-rdc), and nvlink keeps no PTX of the linked "
            "whole, so it ran without counters; build it without -rdc, or with gpuprof-cc");
    if (loaded->is_fatbin)
        error = from_fatbin(loaded->fatbin, name, architecture, options, found, fault);
    else if (origins_find(loaded->image.bytes, &known))
        error = from_origin(&known, name, architecture, found, fault);
    else if (loaded->image.format == IMAGE_PTX)
        origin_add_input(found, CU_JIT_INPUT_PTX, loaded->image.bytes, (struct span){0}, NULL);
    else
        triton_find_ptx(loaded->image.bytes, found);
    origin_free(&known);
    if (!loaded->is_fatbin && loaded->image.format == IMAGE_PTX && found->inputs.count == 1)
        jit_options_take(&found->options, JIT_CODE, options->count, options->names,
                         options->values);

    if (!error && found->incomplete)
        return -ENOMEM;
    return error || has_ptx(found) ? error : no_ptx(architecture, "", fault);
}
