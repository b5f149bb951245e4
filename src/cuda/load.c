#include "cuda/load.h"

#include <errno.h>

#include "base/log.h"
#include "base/once.h"
#include "core/config.h"
#include "core/ending.h"
#include "core/loads.h"
#include "core/status.h"
#include "cuda/collect.h"
#include "cuda/eager_load.h"
#include "cuda/instrument/advice.h"
#include "cuda/instrument/instrument.h"
#include "cuda/sass/sass.h"

#define PTX_ADVICE                                                                                 \
    LOADS_REBUILD_ADVICE                                                                           \
    ", or run 'gpuprof-exec --instrument COMMAND' if it has PTX, and with --sass if not"

struct load {
    struct call call;
    enum {
        MODULE_FILE,
        MODULE_DATA,
        MODULE_OPTIONS,
        LIBRARY, /* From a file or from memory: the signatures agree. */
    } kind;
    void *handle; /* Where the CUmodule or CUlibrary goes. */
    struct load_input input;
    unsigned count, library_count;
    CUjit_option *options;
    CUlibraryOption *library_options;
    void **values, **library_values;
};

static CUresult load_original(const struct load *load)
{
    const void *what = load->input.path ? load->input.path : load->input.memory;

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
    const char *name = buffer_string(&load->input.name);
    CUcontext current = NULL;
    CUresult result = cuda.cuCtxGetCurrent(&current);
    CUdevice device = 0;
    void *handle;

    if (!result && (current || load->kind != LIBRARY))
        result = cuda.cuCtxGetDevice(&device);
    if (result && load->kind != LIBRARY)
        return cuda_check(result, "find its context", fault);
    if (!result && current && load->kind == LIBRARY)
        registry_note_if_running(device);
    loads_note_instrumented(name);
    ending_prepare();
    memcpy(&handle, load->handle, sizeof(handle));
    return registry_add_module(handle, load->kind == LIBRARY ? NULL : current, device, survey,
                               name);
}

/* The driver has registered its own exit handler by now, so ours will run before it. */
static void watch_exit_after_first_load(void)
{
    static struct process_once watched;

    if (process_once_begin(&watched)) {
        process_once_end(&watched);
        collect_watch_exit();
    }
}

/* Fills in the empty `survey`, or leaves it empty if it fails. */
static int load_instrumented(const struct load *load, struct survey *survey, struct fault *fault)
{
    struct jit_options options = {0}, reports = {0};
    struct trial trial = {.is_module = load->kind != LIBRARY};
    int error;

    jit_options_take(&options, JIT_CODE, load->count, load->options, load->values);
    jit_options_take(&reports, JIT_REPORTS, load->count, load->options, load->values);
    trial_set_library_options(&trial, load->library_count, load->library_options,
                              load->library_values);
    error = cuda_instrument(&load->input, &options, &reports, &trial, survey, fault);
    if (!error) {
        memcpy(load->handle, &trial.handle, sizeof(trial.handle));
        jit_options_give_back(&reports, load->count, load->options, load->values);
    } else {
        survey_free(survey);
    }
    if (error && error != -ENOENT && error != -ECANCELED)
        fault_describe(fault, "%s; it ran without counters", fault_text(fault, error));
    return error;
}

/* Surveys the image. The program may free it as soon as the load returns. */
static int examine(struct load *load, struct survey *survey, struct fault *fault)
{
    int error;

    load->input.caller = load->call.caller;
    error = load_input_open(&load->input, fault);
    return error ? error : load_input_survey(&load->input, survey, fault);
}

static void report_refused(const struct load *load)
{
    struct buffer name = {0};

    buffer_printf(&name, "part of %s", buffer_string(&load->input.name));
    status_skip(buffer_string(&name),
                "nvcc would not compile it with counters; gpuprof-cc named it during the build");
    buffer_free(&name);
}

/* Before the driver loads the image. True if it has been loaded, with counters. */
static bool prepare(struct load *load, struct survey *survey, int *error, struct fault *fault)
{
    *error = examine(load, survey, fault);
    if (*error || survey_has_counters(survey))
        return false;
    if (sass_is_on()) {
        *error = sass_add_image(&load->input, fault);
        return false;
    }
    if (survey->uncounted.members.count)
        return false;
    *error = load_instrumented(load, survey, fault);
    return !*error;
}

static void note_loaded(const struct load *load, struct survey *survey, int error,
                        struct fault *fault)
{
    const char *name = buffer_string(&load->input.name);

    if (!error)
        loads_note_uncounted(name, &survey->uncounted);
    if (!error && survey->refused.members.count)
        report_refused(load);
    if (!error && (survey_has_counters(survey) || sass_is_on()))
        error = register_module(load, survey, fault);
    else if (error == -ECANCELED || (!error && !config_get()->sass))
        loads_note_uninstrumented(
            name, error || config_get()->instrument ? advice_left_out(&load->input) : PTX_ADVICE,
            advice_is_for_vendor(&load->input));
    if (error && error != -ECANCELED)
        status_skip(name, fault_text(fault, error));
}

/* An image is read only after the driver has accepted it, unless it must be prepared for. */
static CUresult load(struct load *load)
{
    bool early = (config_get()->instrument || sass_start(load->call.caller)) && load->handle;
    CUresult result = CUDA_SUCCESS;
    struct survey survey = {0};
    struct fault fault = {0};
    int error = 0;

    if (!early || !prepare(load, &survey, &error, &fault))
        result = load_original(load);
    if (!result) {
        watch_exit_after_first_load();
        note_loaded(load, &survey, early ? error : examine(load, &survey, &fault), &fault);
    }
    survey_free(&survey);
    load_input_close(&load->input);
    eager_load_all();
    return result;
}

CUresult cuda_on_module_file(struct call call, CUmodule *module, const char *path)
{
    return load(&(struct load){call, MODULE_FILE, module, .input.path = path});
}

CUresult cuda_on_module_data(struct call call, CUmodule *module, const void *image)
{
    return load(&(struct load){call, MODULE_DATA, module, .input.memory = image});
}

CUresult cuda_on_module_options(struct call call, CUmodule *module, const void *image,
                                unsigned count, CUjit_option *options, void **values)
{
    return load(&(struct load){call, MODULE_OPTIONS, module, .input.memory = image, .count = count,
                               .options = options, .values = values});
}

/* The signatures agree: `image` is a path if `is_path`. */
static CUresult load_library(struct call call, bool is_path, CUlibrary *library, const void *image,
                             CUjit_option *options, void **values, unsigned count,
                             CUlibraryOption *library_options, void **library_values,
                             unsigned library_count)
{
    struct load_input input = {.path = is_path ? image : NULL, .memory = is_path ? NULL : image};

    return load(&(struct load){call, LIBRARY, library, input, count, library_count, options,
                               library_options, values, library_values});
}

CUDA_HANDLER(library_data)
{
    return load_library(call, false, CUDA_LIBRARY_ARGUMENTS);
}

CUDA_HANDLER(library_file)
{
    return load_library(call, true, CUDA_LIBRARY_ARGUMENTS);
}
