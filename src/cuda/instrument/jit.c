#include "cuda/instrument/jit.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "image/fatbin.h"
#include "image/identify.h"

#define ERROR_LOG_SIZE 256
/* What ptxas says of one function, beside its name. */
#define LOG_BYTES_PER_FUNCTION 512
#define FUNCTION_HEADING "Function properties for "

static void add_error_log(struct jit_options *options, char *log)
{
    jit_options_set(options, CU_JIT_ERROR_LOG_BUFFER, log);
    jit_options_set(options, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, (void *)(ERROR_LOG_SIZE - 1));
}

static int check(CUresult result, const char *doing, const char *log, struct fault *fault)
{
    int error = cuda_check(result, doing, fault);

    if (error && *log)
        fault_describe(fault, "%s: %.*s", fault->text, (int)strcspn(log, "\n"), log);
    return error && *log ? -ENOEXEC : error;
}

int jit_make_image(const struct input *input, struct buffer *image)
{
    struct span text = span_of_string(buffer_string(&input->bytes));
    struct image target;

    if (input->ptxas_options.size && image_identify(text, &target))
        fatbin_wrap_ptx(text, &target, buffer_span(&input->ptxas_options), image);
    else
        buffer_append_span(image, text);
    return buffer_status(image);
}

static CUresult add_to_link(CUlinkState link, const struct input *input)
{
    struct jit_options options = input->options;
    struct buffer made = {0};
    CUresult result;

    if (input->type != CU_JIT_INPUT_PTX)
        return cuda.cuLinkAddData_v2(link, input->type, input->bytes.data, input->bytes.size,
                                     "input", options.count, options.names, options.values);
    if (jit_make_image(input, &made))
        result = CUDA_ERROR_OUT_OF_MEMORY;
    else
        result = cuda.cuLinkAddData_v2(
            link, input->ptxas_options.size ? CU_JIT_INPUT_FATBINARY : CU_JIT_INPUT_PTX, made.data,
            made.size + 1, "input", options.count, options.names, options.values);
    buffer_free(&made);
    return result;
}

int jit_link(const struct origin *inputs, struct buffer *cubin, struct fault *fault)
{
    struct jit_options options = inputs->options;
    char log[ERROR_LOG_SIZE] = "";
    CUlinkState link;
    CUresult result;
    size_t size = 0;
    void *linked;

    add_error_log(&options, log);
    result = cuda.cuLinkCreate_v2(options.count, options.names, options.values, &link);
    if (result)
        return check(result, "start a link", log, fault);
    for (size_t i = 0; !result && i < inputs->inputs.count; i++)
        result = add_to_link(link, &inputs->inputs.items[i]);
    if (!result)
        result = cuda.cuLinkComplete(link, &linked, &size);
    if (!result)
        buffer_append(cubin, linked, size);
    cuda.cuLinkDestroy(link);
    return result ? check(result, "link it with counters", log, fault) : buffer_status(cubin);
}

int jit_measure_registers(const void *image, const struct jit_options *options, struct fit *fit,
                          struct fault *fault)
{
    struct jit_options used = *options;
    char log[ERROR_LOG_SIZE] = "";
    CUlibrary library;
    CUresult result;

    if (!cuda.cuLibraryLoadData || !cuda.cuKernelGetAttribute)
        return fault_set(fault, ENOTSUP, "--instrument needs a driver for CUDA 12.0 or later");
    add_error_log(&used, log);
    result =
        cuda.cuLibraryLoadData(&library, image, used.names, used.values, used.count, NULL, NULL, 0);
    if (result)
        return check(result, "compile it", log, fault);
    for (size_t i = 0; !result && i < fit->graph.functions.count; i++) {
        int registers = 0;
        CUkernel kernel;

        if (!fit->graph.functions.items[i].is_kernel)
            continue;
        result = cuda.cuLibraryGetKernel(&kernel, library, set_string(&fit->graph.names, i));
        if (!result)
            result = cuda.cuKernelGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, kernel, 0);
        if (!result)
            fit_note(fit, fit->graph.names.members.items[i],
                     (struct resources){.registers = registers});
        /* A linker drops kernels that nothing uses, and a cubin may be of other PTX than ours. */
        if (result == CUDA_ERROR_NOT_FOUND)
            result = CUDA_SUCCESS;
    }
    cuda.cuLibraryUnload(library);
    return check(result, "compile it", log, fault);
}

/* After the line with a function's name comes one such as "ptxas .  64 bytes stack frame, ...". */
static bool read_frames(const char *log, struct fit *fit)
{
    bool found = false;

    for (const char *at = log; (at = strstr(at, FUNCTION_HEADING)); found = true) {
        struct span name =
            span_of(at + strlen(FUNCTION_HEADING), strcspn(at + strlen(FUNCTION_HEADING), "\n"));
        char *end;
        unsigned long frame;

        at = (const char *)name.data + name.size;
        frame = strtoul(at + strcspn(at, "0123456789"), &end, 10);
        if (!span_starts_with(span_of(end, strnlen(end, 32)), " bytes stack frame"))
            return false;
        fit_note(fit, name, (struct resources){.frame = frame});
    }
    return found;
}

/* Each kernel may have its own copy of every function. */
static size_t log_size_for(const struct fit *fit)
{
    size_t kernels = 0, kernel_bytes = 0, function_bytes = 0;

    for (size_t i = 0; i < fit->graph.functions.count; i++) {
        bool is_kernel = fit->graph.functions.items[i].is_kernel;

        kernels += is_kernel;
        *(is_kernel ? &kernel_bytes : &function_bytes) +=
            2 * fit->graph.names.members.items[i].size + LOG_BYTES_PER_FUNCTION;
    }
    kernel_bytes += (kernels + 1) * function_bytes + 4096;
    return kernel_bytes < 256 * MIB ? kernel_bytes : 256 * MIB;
}

/*
 * Only ptxas's log has the frame of a recursive function, and the driver writes none when it finds
 * the code in its cache. A comment that is never the same twice makes it compile.
 */
static int measure_with_log(const struct input *input, struct jit_options options, struct fit *fit,
                            struct fault *fault)
{
    struct input unique = {.ptxas_options = input->ptxas_options};
    size_t log_size = log_size_for(fit);
    char *log = calloc(log_size, 1);
    struct buffer image = {0};
    int error;

    buffer_printf(&unique.bytes, "%s\n// %" PRIx64 " %ld\n", buffer_string(&input->bytes),
                  clock_wall_ns(), (long)getpid());
    jit_options_set(&options, CU_JIT_LOG_VERBOSE, (void *)1);
    jit_options_set(&options, CU_JIT_INFO_LOG_BUFFER, log);
    jit_options_set(&options, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, (void *)(log_size - 1));
    error = !log || unique.bytes.failed ? -ENOMEM : jit_make_image(&unique, &image);
    if (!error)
        error = jit_measure_registers(image.data, &options, fit, fault);
    if (!error && (strlen(log) + 2 >= log_size || !read_frames(log, fit)))
        error = fault_set(
            fault, ENOTSUP,
            "it may recurse, and the driver does not say how much stack its functions take");
    buffer_free(&unique.bytes);
    buffer_free(&image);
    free(log);
    return error;
}

int jit_measure_ptx(const struct input *input, const struct jit_options *options, struct fit *fit,
                    struct fault *fault)
{
    struct buffer image = {0};
    int error;

    if (fit_needs_frames(fit))
        return measure_with_log(input, *options, fit, fault);
    error = jit_make_image(input, &image);
    if (!error)
        error = jit_measure_registers(image.data, options, fit, fault);
    buffer_free(&image);
    return error;
}
