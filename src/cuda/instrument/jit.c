#include "cuda/instrument/jit.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"

/* Older headers lack it. */
#define JIT_SPLIT_COMPILE ((CUjit_option)34)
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

/* From CUDA 13.0, the driver can compile an image's functions side by side, on all processors. */
static void add_threads(struct jit_options *options)
{
    if (cuda_driver_version() >= 13000)
        jit_options_set(options, JIT_SPLIT_COMPILE, NULL);
}

static CUresult add_to_link(CUlinkState link, const struct input *input)
{
    struct jit_options options = input->options;
    struct buffer image = {0};
    int type = input_make_image(input, &image);
    CUresult result = type < 0
                          ? CUDA_ERROR_OUT_OF_MEMORY
                          : cuda.cuLinkAddData_v2(link, type, image.data, image.size, "input",
                                                  options.count, options.names, options.values);

    buffer_free(&image);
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
    add_threads(&options);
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

static CUresult load_and_measure(struct trial *trial, const void *image, struct jit_options options,
                                 struct fit *fit)
{
    CUresult result;

    add_threads(&options);
    result = trial_load(trial, image, &options);
    for (size_t i = 0; !result && i < fit->graph.functions.count; i++) {
        int registers = 0;

        if (!fit->graph.functions.items[i].is_kernel)
            continue;
        result = trial_registers(trial, set_string(&fit->graph.names, i), &registers);
        if (!result)
            fit_note(fit, fit->graph.names.members.items[i],
                     (struct resources){.registers = registers});
        /* A linker drops kernels that nothing uses, and a cubin may be of other PTX than ours. */
        if (result == CUDA_ERROR_NOT_FOUND)
            result = CUDA_SUCCESS;
    }
    return result;
}

/* A library may write to its log at any later compile, so only a load that has failed gets one. */
int jit_measure_registers(struct trial *trial, const void *image, const struct jit_options *options,
                          struct fit *fit, struct fault *fault)
{
    struct jit_options logged = *options;
    char log[ERROR_LOG_SIZE] = "";
    CUresult result;

    if (!cuda.cuLibraryLoadData || !cuda.cuKernelGetAttribute)
        return fault_set(fault, ENOTSUP, "--instrument needs a driver for CUDA 12.0 or later");
    if (!load_and_measure(trial, image, *options, fit))
        return 0;
    add_error_log(&logged, log);
    result = load_and_measure(trial, image, logged, fit);
    trial_unload(trial);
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
    struct input unique = {CU_JIT_INPUT_PTX, .ptxas_options = input->ptxas_options};
    struct trial trial = {0};
    size_t log_size = log_size_for(fit);
    char *log = calloc(log_size, 1);
    struct buffer image = {0};
    int error;

    buffer_printf(&unique.bytes, "%s\n// %" PRIx64 " %ld\n", buffer_string(&input->bytes),
                  clock_wall_ns(), (long)getpid());
    jit_options_set(&options, CU_JIT_LOG_VERBOSE, (void *)1);
    jit_options_set(&options, CU_JIT_INFO_LOG_BUFFER, log);
    jit_options_set(&options, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, (void *)(log_size - 1));
    error = !log || unique.bytes.failed || input_make_image(&unique, &image) < 0
                ? -ENOMEM
                : jit_measure_registers(&trial, image.data, &options, fit, fault);
    trial_unload(&trial);
    if (!error && (strlen(log) + 2 >= log_size || !read_frames(log, fit)))
        error = fault_set(
            fault, ENOTSUP,
            "it may recurse, and the driver does not say how much stack its functions take");
    buffer_free(&unique.bytes);
    buffer_free(&image);
    free(log);
    return error;
}

int jit_measure_ptx(struct trial *trial, const struct input *input,
                    const struct jit_options *options, struct fit *fit, struct fault *fault)
{
    struct buffer image = {0};
    int error;

    if (fit_needs_frames(fit))
        return measure_with_log(input, *options, fit, fault);
    error = input_make_image(input, &image) < 0
                ? -ENOMEM
                : jit_measure_registers(trial, image.data, options, fit, fault);
    buffer_free(&image);
    return error;
}
