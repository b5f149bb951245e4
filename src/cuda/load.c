/* Every way to load an image comes down to load() here. */
#include <errno.h>

#include "base/once.h"
#include "core/config.h"
#include "cuda/collect.h"
#include "cuda/handlers.h"
#include "cuda/instrument.h"
#include "cuda/settle.h"

struct load {
    struct call call;
    enum {
        MODULE_FILE,
        MODULE_DATA,
        MODULE_OPTIONS,
        LIBRARY, /* From a file or from memory: the signatures agree. */
    } kind;
    void *handle; /* Where the CUmodule or CUlibrary goes. */
    struct source source;
    unsigned count, library_count;
    CUjit_option *options;
    CUlibraryOption *library_options;
    void **values, **library_values;
};

static CUresult load_original(const struct load *load)
{
    const void *what = load->source.path ? load->source.path : load->source.memory;

    switch (load->kind) {
    case MODULE_FILE:
        return CUDA_REAL(load->call, module_file)(load->handle, what);
    case MODULE_DATA:
        return CUDA_REAL(load->call, module_data)(load->handle, what);
    case MODULE_OPTIONS:
        return CUDA_REAL(load->call, module_options)(load->handle, what, load->count, load->options,
                                                     load->values);
    default:
        return CUDA_REAL(load->call, library_data)(load->handle, what, load->options, load->values,
                                                   load->count, load->library_options,
                                                   load->library_values, load->library_count);
    }
}

static int register_module(const struct load *load, struct survey *survey, struct fault *fault)
{
    const char *name = buffer_string(&load->source.name);
    CUresult result = CUDA_SUCCESS;
    CUcontext current = NULL;
    CUdevice device = 0;
    void *handle;

    if (load->kind != LIBRARY)
        result = cuda.cuCtxGetCurrent(&current);
    if (load->kind != LIBRARY && !result)
        result = cuda.cuCtxGetDevice(&device);
    if (result)
        return cuda_check(result, "find its context", fault);
    core_note_instrumented(name);
    memcpy(&handle, load->handle, sizeof(handle));
    return registry_add_module(handle, current, device, survey, name);
}

/* The driver has registered its own exit handler by now, so ours will run before it. */
static void watch_exit_after_first_load(void)
{
    static struct process_once watched;

    if (process_once_begin(&watched)) {
        process_once_end(&watched);
        cuda_watch_exit();
    }
}

/* The driver may keep a pointer to an image that it is told will be preserved, and ours is not. */
static CUresult load_replacement(const struct load *load, const void *image)
{
    CUlibraryOption options[CU_LIBRARY_NUM_OPTIONS];
    void *values[CU_LIBRARY_NUM_OPTIONS];
    unsigned count = 0;

    if (load->kind != LIBRARY)
        return cuda.cuModuleLoadDataEx(load->handle, image, load->count, load->options,
                                       load->values);
    for (unsigned i = 0; i < load->library_count && count < COUNT_OF(options); i++) {
        if (load->library_options[i] != CU_LIBRARY_BINARY_IS_PRESERVED) {
            options[count] = load->library_options[i];
            values[count++] = load->library_values[i];
        }
    }
    return cuda.cuLibraryLoadData(load->handle, image, load->options, load->values, load->count,
                                  options, values, count);
}

/* Fills in the empty `survey`, or leaves it empty if it fails. */
static int load_instrumented(const struct load *load, struct survey *survey, struct fault *fault)
{
    struct buffer image = {0};
    int error = cuda_instrument(&load->source, &image, survey, fault);

    if (!error)
        error = cuda_check(load_replacement(load, image.data), "load it", fault);
    if (error)
        survey_free(survey);
    if (error && error != -ENOENT && error != -ECANCELED)
        fault_describe(fault, "%s; it ran without counters", fault_text(fault, error));
    buffer_free(&image);
    return error;
}

/* This must happen before we return, since the program may then free the image. */
static int examine(struct load *load, struct survey *survey, struct fault *fault)
{
    int error;

    load->source.caller = load->call.caller;
    error = source_open(&load->source, fault);
    return error ? error : source_survey(&load->source, survey, fault);
}

/* Unless we are to change it, we read only what the driver has accepted. */
static CUresult load(struct load *load)
{
    bool instrument = config_get()->instrument && load->handle, replaced = false;
    CUresult result = CUDA_SUCCESS;
    struct survey survey = {0};
    struct fault fault = {0};
    int error = instrument ? examine(load, &survey, &fault) : 0;

    if (instrument && !error && !survey_has_counters(&survey)) {
        error = load_instrumented(load, &survey, &fault);
        replaced = !error;
    }
    if (!replaced)
        result = load_original(load);
    if (!result) {
        watch_exit_after_first_load();
        if (!instrument)
            error = examine(load, &survey, &fault);
        if (!error && survey_has_counters(&survey))
            error = register_module(load, &survey, &fault);
        else if (!error || error == -ECANCELED)
            core_note_uninstrumented(buffer_string(&load->source.name));
        if (error && error != -ECANCELED)
            core_skip(buffer_string(&load->source.name), fault_text(&fault, error));
    }
    survey_free(&survey);
    source_close(&load->source);
    cuda_settle();
    return result;
}

CUresult cuda_on_module_file(struct call call, CUmodule *module, const char *path)
{
    return load(&(struct load){call, MODULE_FILE, module, .source.path = path});
}

CUresult cuda_on_module_data(struct call call, CUmodule *module, const void *image)
{
    return load(&(struct load){call, MODULE_DATA, module, .source.memory = image});
}

CUresult cuda_on_module_options(struct call call, CUmodule *module, const void *image,
                                unsigned count, CUjit_option *options, void **values)
{
    return load(&(struct load){call, MODULE_OPTIONS, module, .source.memory = image, .count = count,
                               .options = options, .values = values});
}

CUresult cuda_on_library_data(struct call call, CUlibrary *library, const void *image,
                              CUjit_option *options, void **values, unsigned count,
                              CUlibraryOption *library_options, void **library_values,
                              unsigned library_count)
{
    return load(&(struct load){call,
                               LIBRARY,
                               library,
                               {.memory = image},
                               count,
                               library_count,
                               options,
                               library_options,
                               values,
                               library_values});
}

CUresult cuda_on_library_file(struct call call, CUlibrary *library, const void *image,
                              CUjit_option *options, void **values, unsigned count,
                              CUlibraryOption *library_options, void **library_values,
                              unsigned library_count)
{
    return load(&(struct load){call,
                               LIBRARY,
                               library,
                               {.path = image},
                               count,
                               library_count,
                               options,
                               library_options,
                               values,
                               library_values});
}
