/* Modules, libraries and launches. A library gets an instance in a context at its first use. */
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "tests/drivers/cuda/tool.h"

#define NO_JIT ((struct jit){0})

struct CUlib_st {
    struct handle handle;
    struct program program;
};

struct function_key {
    const void *owner;
    const char *name;
};

static void release_module(void *object)
{
    CUmodule module = object;

    tool_notify((struct tool_event){TOOL_MODULE_UNLOADED, .module = module});
    sim_unload(module->code);
    program_free(&module->program);
}

static void release_library(void *object)
{
    program_free(&((CUlibrary)object)->program);
}

static void release_function(void *object)
{
    free(((CUfunction)object)->name);
}

static CUresult check(const void *object, enum handle_kind kind)
{
    return handle_is(object, kind) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

static CUresult compile(const struct program *program, struct sim_module **code)
{
    struct span text = buffer_span(&program->ptx);
    struct fault fault = {0};

    if (!text.size && !program->has_cubin)
        return CUDA_ERROR_NO_BINARY_FOR_GPU;
    if (!program->has_cubin && span_contains(text, ".version 9.9"))
        return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    *code = sim_load(&text, 1, &fault);
    if (!*code && getenv("STANDIN_VERBOSE"))
        fprintf(stderr, "stand-in: %s\n", fault.text);
    return *code ? CUDA_SUCCESS : CUDA_ERROR_INVALID_PTX;
}

/* Code goes onto a device only when the context is idle. Other threads run meanwhile. */
static CUresult wait_until_idle(void)
{
    work_drain(context_current());
    return driver_dead ? CUDA_ERROR_DEINITIALIZED : context_check(context_current());
}

static CUresult load_module(CUmodule *loaded, const void *image, CUlibrary library, struct jit jit)
{
    CUmodule module = handle_new(HANDLE_MODULE, sizeof(*module), context_current(), release_module);
    CUresult status = library ? CUDA_SUCCESS : program_read(image, &module->program) ?: compiler_run(&module->program, jit);

    module->library = library;
    status = status ?: compile(library ? &library->program : &module->program, &module->code);
    if (status) {
        handle_free(module);
        return status;
    }
    *loaded = module;
    tool_notify((struct tool_event){
        TOOL_MODULE_LOADED, context_current(), module,
        .cubin = buffer_span(library ? &library->program.cubin : &module->program.cubin)});
    return CUDA_SUCCESS;
}

static CUresult load_library(CUlibrary *loaded, const void *image, struct jit jit)
{
    CUlibrary library = handle_new(HANDLE_LIBRARY, sizeof(*library), NULL, release_library);
    CUresult status =
        program_read(image, &library->program) ?: compiler_run(&library->program, jit);

    if (status)
        handle_free(library);
    else
        *loaded = library;
    return status;
}

static CUresult read_file(const char *path, struct buffer *image)
{
    return file_read(path, image) ? CUDA_ERROR_FILE_NOT_FOUND : CUDA_SUCCESS;
}

CUresult cuModuleLoad(CUmodule *module, const char *path)
{
    struct buffer image = {0};
    CUresult status =
        ENTER(NEEDS_CONTEXT) ?: read_file(path, &image) ?: wait_until_idle() ?: load_module(module, image.data, NULL, NO_JIT);

    buffer_free(&image);
    return driver_leave(status);
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    return driver_leave(ENTER(NEEDS_CONTEXT) ?: wait_until_idle() ?: load_module(module, image, NULL, NO_JIT));
}

CUresult cuModuleLoadFatBinary(CUmodule *module, const void *image)
{
    return driver_leave(ENTER(NEEDS_CONTEXT) ?: wait_until_idle() ?: load_module(module, image, NULL, NO_JIT));
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count,
                            CUjit_option *options, void **values)
{
    struct jit jit = {count, options, values};

    return driver_leave(ENTER(NEEDS_CONTEXT) ?: wait_until_idle() ?: load_module(module, image, NULL, jit));
}

CUresult cuLibraryLoadData(CUlibrary *library, const void *image, CUjit_option *jit_options,
                           void **jit_values, unsigned jit_count, CUlibraryOption *options,
                           void **values, unsigned count)
{
    struct jit jit = {jit_count, jit_options, jit_values};

    (void)options, (void)values, (void)count;
    return driver_leave(ENTER(NEEDS_INIT) ?: load_library(library, image, jit));
}

CUresult cuLibraryLoadFromFile(CUlibrary *library, const char *path, CUjit_option *jit_options,
                               void **jit_values, unsigned jit_count, CUlibraryOption *options,
                               void **values, unsigned count)
{
    struct buffer image = {0};
    CUresult status =
        ENTER(NEEDS_INIT) ?: read_file(path, &image) ?: load_library(library, image.data, (struct jit){jit_count, jit_options, jit_values});

    (void)options, (void)values, (void)count;
    buffer_free(&image);
    return driver_leave(status);
}

static bool is_instance(void *module, const void *library)
{
    return ((CUmodule)module)->library == library;
}

static bool is_current_instance(void *module, const void *library)
{
    return is_instance(module, library) && ((CUmodule)module)->handle.owner == context_current();
}

/* Waits for the kernels of the module's context, while other threads may unload it. */
static void unload_module(CUmodule module)
{
    work_drain(module->handle.owner);
    if (handle_is(module, HANDLE_MODULE))
        handle_free(module);
}

CUresult cuModuleUnload(CUmodule module)
{
    CUresult status = ENTER(NEEDS_INIT) ?: check(module, HANDLE_MODULE);

    if (!status)
        unload_module(module);
    return driver_leave(status);
}

CUresult cuLibraryUnload(CUlibrary library)
{
    CUresult status = ENTER(NEEDS_INIT) ?: check(library, HANDLE_LIBRARY);
    CUmodule module;

    while (!status && (module = handle_find(HANDLE_MODULE, is_instance, library)))
        unload_module(module);
    if (!status)
        handle_free(library);
    return driver_leave(status);
}

static CUresult instantiate(CUlibrary library, CUmodule *module)
{
    CUresult status = check(library, HANDLE_LIBRARY);

    if (!status && !handle_find(HANDLE_MODULE, is_current_instance, library))
        status = wait_until_idle() ?: check(library, HANDLE_LIBRARY);
    if (status)
        return status;
    *module = handle_find(HANDLE_MODULE, is_current_instance, library);
    return *module ? CUDA_SUCCESS : load_module(module, NULL, library, NO_JIT);
}

CUresult cuLibraryGetModule(CUmodule *module, CUlibrary library)
{
    return driver_leave(ENTER(NEEDS_CONTEXT) ?: instantiate(library, module));
}

static const struct program *program_of(CUmodule module)
{
    return module->library ? &module->library->program : &module->program;
}

static CUresult get_global(CUdeviceptr *address, size_t *size, CUmodule module, const char *name)
{
    const struct program *program = program_of(module);
    void *global = sim_global(module->code, name, size);

    if (!global || (program->has_cubin && set_find(&program->symbols, span_of_string(name)) < 0))
        return CUDA_ERROR_NOT_FOUND;
    if (address)
        *address = (CUdeviceptr)global;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr *address, size_t *size, CUmodule module, const char *name)
{
    return driver_leave(ENTER(NEEDS_CONTEXT) ?: check(module, HANDLE_MODULE)
                            ?: get_global(address, size, module, name));
}

CUresult cuLibraryGetGlobal(CUdeviceptr *address, size_t *size, CUlibrary library, const char *name)
{
    CUmodule module = NULL;
    CUresult status = ENTER(NEEDS_CONTEXT) ?: instantiate(library, &module);

    return driver_leave(status ?: get_global(address, size, module, name));
}

static bool is_named(void *object, const void *wanted)
{
    const struct function_key *key = wanted;
    CUfunction function = object;

    return function->handle.owner == key->owner && strcmp(function->name, key->name) == 0;
}

static CUfunction intern(enum handle_kind kind, void *owner, const char *name)
{
    CUfunction function = handle_find(kind, is_named, &(struct function_key){owner, name});

    if (!function) {
        function = handle_new(kind, sizeof(*function), owner, release_function);
        function->name = strdup(name);
        sim_must(function->name);
    }
    return function;
}

static CUresult get_function(CUfunction *function, CUmodule module, const char *name)
{
    const struct sim_function *code = sim_kernel(module->code, name);

    if (!code)
        return CUDA_ERROR_NOT_FOUND;
    *function = intern(HANDLE_FUNCTION, module, name);
    (*function)->code = code;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    return driver_leave(ENTER(NEEDS_CONTEXT) ?: check(module, HANDLE_MODULE)
                            ?: get_function(function, module, name));
}

CUresult cuLibraryGetKernel(CUkernel *kernel, CUlibrary library, const char *name)
{
    struct sim_module *code = NULL;
    CUresult status =
        ENTER(NEEDS_INIT) ?: check(library, HANDLE_LIBRARY) ?: compile(&library->program, &code);

    if (!status && !sim_kernel(code, name))
        status = CUDA_ERROR_NOT_FOUND;
    if (!status)
        *kernel = (CUkernel)intern(HANDLE_KERNEL, library, name);
    sim_unload(code);
    return driver_leave(status);
}

/* A CUkernel may stand wherever a CUfunction does. */
static CUresult bind(CUfunction *function)
{
    CUmodule module = NULL;
    CUresult status;

    if (!handle_is(*function, HANDLE_KERNEL))
        return check(*function, HANDLE_FUNCTION);
    status = instantiate((*function)->handle.owner, &module);
    return status ?: get_function(function, module, (*function)->name);
}

CUresult cuKernelGetFunction(CUfunction *function, CUkernel kernel)
{
    *function = (CUfunction)kernel;
    return driver_leave(ENTER(NEEDS_CONTEXT) ?: check(kernel, HANDLE_KERNEL) ?: bind(function));
}

static CUresult get_attribute(int *value, CUfunction_attribute attribute, CUfunction function)
{
    void *owner = function->handle.owner;
    const struct program *program =
        handle_is(owner, HANDLE_LIBRARY) ? &((CUlibrary)owner)->program : program_of(owner);

    *value = attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024 : 0;
    *value = attribute == CU_FUNC_ATTRIBUTE_NUM_REGS ? compiler_registers(program, function->name)
                                                     : *value;
    return CUDA_SUCCESS;
}

CUresult cuKernelGetAttribute(int *value, CUfunction_attribute attribute, CUkernel kernel,
                              CUdevice device)
{
    return driver_leave(ENTER(NEEDS_INIT) ?: check(kernel, HANDLE_KERNEL)
                            ?: driver_check_device(device) ?: get_attribute(value, attribute, (CUfunction)kernel));
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function)
{
    return driver_leave(ENTER(NEEDS_CONTEXT) ?: bind(&function) ?: get_attribute(value, attribute, function));
}

#if CUDA_VERSION >= 12030
CUresult cuFuncGetName(const char **name, CUfunction function)
{
    CUresult status = ENTER(NEEDS_INIT) ?: check(function, HANDLE_FUNCTION);

    if (!status)
        *name = function->name;
    return driver_leave(status);
}
#endif

/* Arguments may come packed in one buffer. Only scalars, aligned to their size, are understood. */
static CUresult split_arguments(const struct sim_function *kernel, void **extra, void **split,
                                size_t room)
{
    size_t offset = 0, size;

    if (extra[0] != CU_LAUNCH_PARAM_BUFFER_POINTER)
        return CUDA_ERROR_NOT_SUPPORTED;
    for (size_t i = 0; (size = sim_parameter_size(kernel, i)); i++, offset += size) {
        if (i == room || size > sizeof(uint64_t))
            return CUDA_ERROR_NOT_SUPPORTED;
        offset = align_up(offset, size);
        split[i] = (char *)extra[1] + offset;
    }
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **arguments, void **extra)
{
    struct sim_launch launch = {.grid = {grid_x, grid_y, grid_z},
                                .block = {block_x, block_y, block_z},
                                .shared_bytes = shared_bytes,
                                .arguments = arguments};
    void *split[64];
    uint64_t threads = (uint64_t)block_x * block_y * block_z;
    CUresult status = ENTER(NEEDS_CONTEXT) ?: bind(&function);

    if (!status && ((CUmodule)function->handle.owner)->handle.owner != context_current())
        status = CUDA_ERROR_INVALID_HANDLE;
    if (!status && (!threads || threads > 1024 || !grid_x || !grid_y || !grid_z))
        status = CUDA_ERROR_INVALID_VALUE;
    if (!status)
        compiler_note_launch(program_of(function->handle.owner));
    if (!status && extra) {
        status = split_arguments(function->code, extra, split, COUNT_OF(split));
        launch.arguments = split;
    }
    if (status)
        return driver_leave(status);
    tool_notify((struct tool_event){TOOL_LAUNCH_BEGINS, context_current(), .kernel = function->name,
                                    .stream = stream});
    status = work_launch(stream, function->code, launch);
    tool_notify((struct tool_event){TOOL_LAUNCH_ENDED, context_current(), .kernel = function->name,
                                    .stream = stream});
    return driver_leave(status);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *shape, CUfunction function, void **arguments,
                          void **extra)
{
    sim_must(!shape->numAttrs);
    return cuLaunchKernel(function, shape->gridDimX, shape->gridDimY, shape->gridDimZ,
                          shape->blockDimX, shape->blockDimY, shape->blockDimZ,
                          shape->sharedMemBytes, shape->hStream, arguments, extra);
}
