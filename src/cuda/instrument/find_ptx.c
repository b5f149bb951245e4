#include "cuda/instrument/find_ptx.h"

#include <errno.h>

#include "base/log.h"
#include "base/memory.h"
#include "core/status.h"
#include "cuda/driver.h"
#include "cuda/instrument/advice.h"
#include "cuda/instrument/lto.h"
#include "cuda/instrument/triton.h"
#include "image/cubin.h"
#include "image/identify.h"

/* A function that only libcudadevrt defines: the runtime for launches from the device. */
#define DEVICE_RUNTIME_FUNCTION "__cudaCDP2LaunchDeviceV2"

struct search {
    const struct load_input *loaded;
    unsigned architecture;
    struct origin *found;
};

static int from_fatbin(const struct search *search, struct fatbin fatbin,
                       const struct jit_options *options, struct fault *fault)
{
    struct fatbin_entry ptx = {0}, cubin = {0};
    struct buffer storage = {0};
    struct span ptxas_options;
    struct image image;
    int error = fatbin_best(fatbin, IMAGE_ELF, search->architecture, &cubin, fault);

    if (error >= 0)
        error = fatbin_best(fatbin, IMAGE_PTX, search->architecture, &ptx, fault);
    if (error < 0)
        return error;
    /* Kernels that need one architecture's own instructions are empty in PTX for any other. */
    if (!error || (cubin.variant && cubin.variant != ptx.variant))
        return advice_no_ptx(search->loaded,
                             cubin.variant ? cubin.architecture : search->architecture,
                             cubin.variant, fault);
    if (cubin.architecture > ptx.architecture)
        log_warning("%s: counting its PTX for sm_%u in place of its code for sm_%u, which differs "
                    "wherever it tests __CUDA_ARCH__",
                    buffer_string(&search->loaded->name), ptx.architecture, cubin.architecture);

    error = fatbin_ptxas_options(&ptx, &ptxas_options, fault);
    if (!error)
        error = fatbin_extract(&ptx, &storage, &image, fault);
    if (!error) /* The driver has no use for JIT options where it finds a cubin. */
        origin_add_input(search->found, CU_JIT_INPUT_PTX, image.bytes, ptxas_options,
                         cubin.architecture ? NULL : options);
    buffer_free(&storage);
    return error;
}

struct contents {
    bool is_device_runtime;
    struct buffer example; /* The name of one of its functions. */
};

static int note_function(const struct cubin_function *function, void *context)
{
    struct contents *contents = context;

    contents->is_device_runtime |= !strcmp(function->name, DEVICE_RUNTIME_FUNCTION);
    if (!contents->example.size && function->registers)
        buffer_append_string(&contents->example, function->name);
    return 0;
}

/* False if the input has no machine code to look at. */
static bool read_contents(const struct search *search, const struct input *input,
                          struct contents *contents)
{
    struct span bytes = buffer_span(&input->bytes);
    struct buffer storage = {0};
    struct fatbin_entry entry;
    struct fault ignored;
    struct fatbin fatbin;
    struct image cubin = {.bytes = bytes};
    bool found =
        input->type == CU_JIT_INPUT_CUBIN ||
        (input->type == CU_JIT_INPUT_FATBINARY && !fatbin_open(&bytes, &fatbin, &ignored) &&
         fatbin_best(fatbin, IMAGE_ELF, search->architecture, &entry, &ignored) > 0 &&
         !fatbin_extract(&entry, &storage, &cubin, &ignored));

    found = found && !cubin_each_function(cubin.bytes, note_function, contents, &ignored);
    buffer_free(&storage);
    if (input->type == CU_JIT_INPUT_LIBRARY)
        contents->is_device_runtime = span_contains(bytes, "cuda_device_runtime.o");
    return found;
}

static bool add_ptx_of(const struct search *search, const struct input *input)
{
    struct span bytes = buffer_span(&input->bytes);
    struct origin compiled = {0};
    struct fault ignored;
    struct fatbin fatbin;
    struct input *added;
    bool known;

    if (input->type == CU_JIT_INPUT_FATBINARY)
        return !fatbin_open(&bytes, &fatbin, &ignored) &&
               !from_fatbin(search, fatbin, &input->options, &ignored);
    known = origins_find(bytes, &compiled) && compiled.inputs.count == 1 &&
            compiled.inputs.items[0].sources.size;
    if (known || input->type == CU_JIT_INPUT_PTX) {
        added = origin_copy_input(search->found, known ? &compiled.inputs.items[0] : input);
        if (added && input->type == CU_JIT_INPUT_PTX)
            added->options = input->options;
    }
    origin_free(&compiled);
    return known || input->type == CU_JIT_INPUT_PTX;
}

/* Adds an input of a link: as PTX where that can be found, else as it is, with its name in `left`.
 */
static void add_input(const struct search *search, const struct input *input, struct buffer *left)
{
    struct contents contents = {0};
    bool is_empty = read_contents(search, input, &contents) && !contents.example.size;

    if (contents.is_device_runtime || !add_ptx_of(search, input)) {
        origin_copy_input(search->found, input);
        if (!contents.is_device_runtime && !is_empty)
            buffer_printf(left, "%s%s%.100s", left->size ? ", " : "",
                          contents.example.size ? "the unit that defines " : "a linked input",
                          buffer_string(&contents.example));
    }
    buffer_free(&contents.example);
}

static void report_left(const struct search *search, const struct buffer *left)
{
    struct buffer name = {0};

    search->found->has_other_code = true;
    buffer_printf(&name, "part of %s (%s)", buffer_string(&search->loaded->name),
                  buffer_string(left));
    status_skip(buffer_string(&name),
                "it has no PTX for this device, so it was linked without counters; " SASS_ADVICE);
    buffer_free(&name);
}

static int from_link(const struct search *search, const struct origin *link, struct fault *fault)
{
    int unrepeatable = link->options.unrepeatable;
    struct buffer left = {0};

    for (size_t i = 0; i < link->inputs.count; i++)
        if (link->inputs.items[i].options.unrepeatable)
            unrepeatable = link->inputs.items[i].options.unrepeatable;
    if (unrepeatable)
        return fault_set(fault, ENOTSUP,
                         "it was linked with JIT option %d, which gpuprof cannot repeat",
                         unrepeatable);

    origin_copy_settings(search->found, link);
    if (lto_add_whole(link, search->found))
        return 0;
    for (size_t i = 0; i < link->inputs.count; i++)
        add_input(search, &link->inputs.items[i], &left);
    if (left.size && origin_has_input(search->found, CU_JIT_INPUT_PTX))
        report_left(search, &left);
    buffer_free(&left);
    return 0;
}

/* nvlink keeps no PTX of the whole, but the program still holds the units that it linked. */
static int from_relocatable(const struct search *search, struct fault *fault)
{
    struct origin link = {.relocatable = true};
    int error = 0;

    for (const void *const *unit = search->loaded->linked_from;
         !error && memory_readable(unit, sizeof(*unit)) && *unit; unit++) {
        const void *start = load_input_unwrap(*unit);
        struct fatbin fatbin;
        size_t size;

        error = fatbin_open_memory(start, &fatbin, fault);
        size = error ? 0 : fatbin.rest.data + fatbin.rest.size - (const uint8_t *)start;
        if (!error && !memory_readable(start, size))
            error = fault_set(fault, EINVAL, "one of its units runs into unreadable memory");
        if (!error)
            origin_add_input(&link, CU_JIT_INPUT_FATBINARY, span_of(start, size), (struct span){0},
                             NULL);
    }
    if (!error)
        error = from_link(search, &link, fault);
    origin_free(&link);
    return error;
}

static int from_bare_image(const struct search *search, const struct jit_options *options,
                           struct fault *fault)
{
    const struct image *image = &search->loaded->image;
    struct origin known = {0}, *found = search->found;
    int error = 0;

    if (!origins_find(image->bytes, &known)) {
        if (image->format == IMAGE_PTX)
            origin_add_input(found, CU_JIT_INPUT_PTX, image->bytes, (struct span){0}, NULL);
        else
            triton_find_ptx(image->bytes, search->loaded->path, found);
    } else if (known.inputs.count == 1 && known.inputs.items[0].sources.size) {
        origin_copy_input(found, &known.inputs.items[0]);
    } else {
        error = from_link(search, &known, fault);
    }
    origin_free(&known);
    if (image->format == IMAGE_PTX && found->inputs.count == 1)
        jit_options_take(&found->options, JIT_CODE, options->count, options->names,
                         options->values);
    return error;
}

int find_ptx(const struct load_input *loaded, const struct jit_options *options,
             unsigned architecture, struct origin *found, struct fault *fault)
{
    struct search search = {loaded, architecture, found};
    int error = loaded->linked_from ? from_relocatable(&search, fault)
                : loaded->is_fatbin ? from_fatbin(&search, loaded->fatbin, options, fault)
                                    : from_bare_image(&search, options, fault);

    found->relocatable |= found->inputs.count > 1;
    if (error || found->incomplete)
        return error ? error : -ENOMEM;
    return origin_has_input(found, CU_JIT_INPUT_PTX)
               ? 0
               : advice_no_ptx(loaded, architecture, 0, fault);
}
