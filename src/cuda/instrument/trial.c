#include "cuda/instrument/trial.h"

#include "base/array.h"

/* The driver may keep a pointer to an image that it is told will be preserved, and ours is not. */
void trial_set_library_options(struct trial *trial, unsigned count, const CUlibraryOption *options,
                               void *const *values)
{
    for (unsigned i = 0; i < count && trial->count < COUNT_OF(trial->options); i++) {
        if (options[i] != CU_LIBRARY_BINARY_IS_PRESERVED) {
            trial->options[trial->count] = options[i];
            trial->values[trial->count++] = values[i];
        }
    }
}

CUresult trial_load(struct trial *trial, const void *image, struct jit_options *options)
{
    CUlibrary library = NULL;
    CUmodule module = NULL;
    CUresult result;

    trial_unload(trial);
    if (trial->is_module)
        result = cuda.cuModuleLoadDataEx(&module, image, options->count, options->names,
                                         options->values);
    else
        result =
            cuda.cuLibraryLoadData(&library, image, options->names, options->values, options->count,
                                   trial->options, trial->values, trial->count);
    if (!result)
        trial->handle = trial->is_module ? (void *)module : library;
    return result;
}

void trial_unload(struct trial *trial)
{
    if (trial->handle && trial->is_module)
        cuda.cuModuleUnload(trial->handle);
    else if (trial->handle)
        cuda.cuLibraryUnload(trial->handle);
    trial->handle = NULL;
}

CUresult trial_registers(const struct trial *trial, const char *name, int *registers)
{
    CUfunction function;
    CUkernel kernel;
    CUresult result = trial->is_module ? cuda.cuModuleGetFunction(&function, trial->handle, name)
                                       : cuda.cuLibraryGetKernel(&kernel, trial->handle, name);

    if (result)
        return result;
    return trial->is_module
               ? cuda.cuFuncGetAttribute(registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function)
               : cuda.cuKernelGetAttribute(registers, CU_FUNC_ATTRIBUTE_NUM_REGS, kernel, 0);
}
