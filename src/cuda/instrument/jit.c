#include "cuda/instrument/jit.h"

#include <errno.h>

#include "cuda/driver.h"

/* The driver's own account of what is wrong with the code. */
struct error_log {
    char text[256];
    CUjit_option options[2];
    void *values[2];
};

static void start_log(struct error_log *log)
{
    *log = (struct error_log){
        .options = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES},
        .values = {log->text, (void *)(sizeof(log->text) - 1)},
    };
}

static int check(CUresult result, const char *doing, const struct error_log *log,
                 struct fault *fault)
{
    int error = cuda_check(result, doing, fault);

    if (error && log->text[0])
        fault_describe(fault, "%s: %.*s", fault->text, (int)strcspn(log->text, "\n"), log->text);
    return error;
}

int jit_link(const struct origin *inputs, struct buffer *cubin, struct fault *fault)
{
    struct error_log log;
    CUlinkState link;
    CUresult result;
    size_t size = 0;
    void *linked;

    start_log(&log);
    result = cuda.cuLinkCreate_v2(2, log.options, log.values, &link);
    if (result)
        return check(result, "start a link", &log, fault);
    for (size_t i = 0; !result && i < inputs->inputs.count; i++) {
        const struct input *input = &inputs->inputs.items[i];

        result = cuda.cuLinkAddData_v2(link, input->type, input->bytes.data,
                                       input->bytes.size + (input->type == CU_JIT_INPUT_PTX),
                                       "input", 0, NULL, NULL);
    }
    if (!result)
        result = cuda.cuLinkComplete(link, &linked, &size);
    if (!result)
        buffer_append(cubin, linked, size);
    cuda.cuLinkDestroy(link);
    return result ? check(result, "link it with counters", &log, fault) : buffer_status(cubin);
}

int jit_count_registers(const void *image, const struct set *kernels,
                        struct register_counts *counts, struct fault *fault)
{
    struct error_log log;
    CUlibrary library;
    CUresult result;
    int error = 0;

    if (!cuda.cuLibraryLoadData || !cuda.cuKernelGetAttribute)
        return fault_set(fault, ENOTSUP, "--instrument needs a driver for CUDA 12.0 or later");
    start_log(&log);
    result = cuda.cuLibraryLoadData(&library, image, log.options, log.values, 2, NULL, NULL, 0);
    if (result)
        return check(result, "compile it", &log, fault);
    for (size_t i = 0; !result && !error && i < kernels->members.count; i++) {
        int registers = 0;
        CUkernel kernel;

        result = cuda.cuLibraryGetKernel(&kernel, library, set_string(kernels, i));
        if (!result)
            result = cuda.cuKernelGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, kernel, 0);
        if (!result)
            error = register_counts_set(counts, kernels->members.items[i], registers);
    }
    cuda.cuLibraryUnload(library);
    return error ? error : check(result, "compile it", &log, fault);
}
