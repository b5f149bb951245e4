#include "cuda/instrument/instrument.h"

#include <elf.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/log.h"
#include "core/config.h"
#include "core/inventory.h"
#include "cuda/driver.h"
#include "cuda/instrument/advice.h"
#include "cuda/instrument/filter.h"
#include "cuda/instrument/find_ptx.h"
#include "cuda/instrument/jit.h"
#include "cuda/instrument/link_context.h"
#include "cuda/instrument/nvjitlink.h"
#include "cuda/instrument/ptx_version.h"
#include "cuda/instrument/saved_source.h"
#include "profile/inventory.h"
#include "ptx/python_marks.h"

/* So much PTX takes the driver about a second. */
#define LARGE_PTX (MIB / 2)

struct job {
    const struct load_input *loaded;
    struct fault *fault;
    unsigned architecture;
    bool devices_differ;
    struct instrument_request request;
    struct origin original;
    struct jit_options options; /* For an image of one input. */
    struct fit fit;
    struct link_context link_context;
    size_t ptx_size;
    unsigned compiles;
    const struct input *input; /* The one that is being rewritten. */

    /* Of the latest compile. */
    ARRAY(struct instrumented) units;
    struct buffer image;
    struct trial *trial;
};

static bool wants_kernel(struct span name, void *context)
{
    (void)context;
    return filter_wants_kernel(name);
}

static int locate(struct buffer *path, void *job)
{
    return saved_source_locate(((const struct job *)job)->input, path);
}

/* The PTX must run on every device. */
static int find_oldest_architecture(struct job *job)
{
    int count = 0;
    int error = cuda_check(cuda.cuDeviceGetCount(&count), "count the devices", job->fault);

    for (int device = 0; !error && device < count; device++) {
        unsigned architecture;

        error = cuda_device_architecture(device, &architecture, job->fault);
        job->devices_differ |= device > 0 && architecture != job->architecture;
        if (device == 0 || architecture < job->architecture)
            job->architecture = architecture;
    }
    return error;
}

static void forget_units(struct job *job)
{
    while (job->units.count)
        instrumented_free(&job->units.items[--job->units.count]);
}

static int instrument_text(struct job *job, struct span text, struct instrumented *unit)
{
    struct buffer folder = {0};
    int error;

    if (!config_get()->cache_folder || !python_marks_are_in(text))
        return ptx_instrument(text, &job->request, unit, job->fault);
    buffer_printf(&folder, "%s/statements", config_get()->cache_folder);
    error = python_marks_instrument(text, buffer_string(&folder), &job->request, unit, job->fault);
    buffer_free(&folder);
    return error;
}

static int rewrite_input(struct job *job, const struct input *input, struct origin *rewritten)
{
    struct instrumented unit = {0};
    int error = -ENOENT;

    job->input = input;
    if (input->type == CU_JIT_INPUT_PTX)
        error = instrument_text(job, span_of_string(buffer_string(&input->bytes)), &unit);
    if (error == -ENOENT) {
        origin_copy_input(rewritten, input);
        instrumented_free(&unit);
        return 0;
    }
    if (!error) {
        origin_add_input(rewritten, input->type, buffer_span(&unit.text),
                         buffer_span(&input->ptxas_options), &input->options);
        buffer_free(&unit.text);
    }
    if (!error && !array_push(&job->units, unit))
        error = -ENOMEM;
    if (error)
        instrumented_free(&unit);
    return error;
}

static int link_and_measure(struct job *job, const struct origin *inputs, struct trial *trial,
                            struct buffer *cubin)
{
    int error = inputs->linker ? 0 : link_context_enter(&job->link_context, job->fault);

    if (!error)
        error = (inputs->linker ? nvjitlink_link : jit_link)(inputs, cubin, job->fault);
    if (!error && span_starts_with(buffer_span(cubin), ELFMAG))
        return fit_measure_cubin(&job->fit, buffer_span(cubin), job->fault);
    return error ? error
                 : jit_measure_registers(trial, cubin->data, &job->options, &job->fit, job->fault);
}

/* Without this, a long compile would look like a hang. */
static void show_progress(struct job *job, const char *what)
{
    if (job->ptx_size >= LARGE_PTX && isatty(STDERR_FILENO))
        log_warning("%s: compiling %.1f MB of PTX %s (pass %u)", buffer_string(&job->loaded->name),
                    (double)job->ptx_size / 1e6, what, ++job->compiles);
}

static bool left_functions_out(const struct fit *fit)
{
    for (size_t i = 0; i < fit->functions.count; i++)
        if (fit->functions.items[i].limit.style == COUNT_NOTHING)
            return true;
    return false;
}

static int compile_counted(struct fit *fit)
{
    struct job *job = fit->context;
    struct origin rewritten = {0};
    int error = 0;

    forget_units(job);
    buffer_free(&job->image);
    trial_unload(job->trial);
    origin_copy_settings(&rewritten, &job->original);
    for (size_t i = 0; !error && i < job->original.inputs.count; i++)
        error = rewrite_input(job, &job->original.inputs.items[i], &rewritten);
    if (!error && rewritten.incomplete)
        error = -ENOMEM;
    if (!error && (!job->units.count || !rewritten.inputs.count))
        error =
            left_functions_out(fit)
                ? fault_set(job->fault, E2BIG,
                            "counters would cost it stack or registers that the program may need")
                : -ECANCELED;

    if (!error)
        show_progress(job, "with counters");
    if (!error && fit->relocatable) {
        error = link_and_measure(job, &rewritten, job->trial, &job->image);
    } else if (!error) {
        error =
            jit_measure_ptx(job->trial, &rewritten.inputs.items[0], &job->options, fit, job->fault);
        if (!error && input_make_image(&rewritten.inputs.items[0], &job->image) < 0)
            error = -ENOMEM;
    }
    origin_free(&rewritten);
    return error;
}

/* The machine code that the driver would have run, if the program's image has it. */
static bool find_cubin(const struct job *job, struct buffer *storage, struct image *cubin)
{
    const struct load_input *loaded = job->loaded;
    struct fatbin_entry entry;
    struct fault ignored;

    *cubin = loaded->image;
    if (!loaded->is_fatbin)
        return cubin->format == IMAGE_ELF;
    return !config_flag("CUDA_FORCE_PTX_JIT") &&
           fatbin_best(loaded->fatbin, IMAGE_ELF, job->architecture, &entry, &ignored) > 0 &&
           (!storage || !fatbin_extract(&entry, storage, cubin, &ignored));
}

static int measure_plain(struct fit *fit)
{
    struct job *job = fit->context;
    struct input plain = job->original.inputs.items[0];
    struct buffer storage = {0};
    struct trial trial = {0};
    struct image cubin;
    int error;

    if (find_cubin(job, &storage, &cubin)) {
        error = fit_measure_cubin(fit, cubin.bytes, job->fault);
    } else if (fit->relocatable) {
        show_progress(job, "to learn its resources");
        error = link_and_measure(job, &job->original, &trial, &storage);
    } else {
        /* Under --coverage, the PTX that is counted is not the PTX that the program asked for. */
        if (!job->loaded->is_fatbin && job->loaded->image.format == IMAGE_PTX) {
            buffer_append_span(&storage, job->loaded->image.bytes);
            plain.bytes = storage;
        }
        show_progress(job, "to learn its resources");
        error = jit_measure_ptx(&trial, &plain, &job->options, fit, job->fault);
    }
    trial_unload(&trial);
    buffer_free(&storage);
    return error;
}

static int start_fit(struct job *job)
{
    const struct input *first = &job->original.inputs.items[0];
    struct fit *fit = &job->fit;
    int error = 0;

    *fit = (struct fit){compile_counted,
                        measure_plain,
                        job,
                        .relocatable = job->original.relocatable,
                        .callers_unknown = job->original.has_other_code,
                        .stack_may_grow = config_flag(FIT_STACK_VARIABLE)};
    job->request.options = fit_options(fit);
    if (!fit->relocatable) {
        job->options = job->original.options;
        jit_options_take(&job->options, JIT_CODE, first->options.count, first->options.names,
                         first->options.values);
    }
    for (size_t i = 0; !error && i < job->original.inputs.count; i++) {
        const struct input *input = &job->original.inputs.items[i];

        if (input->type == CU_JIT_INPUT_PTX) {
            job->ptx_size += input->bytes.size;
            error = fit_add_module(fit, span_of_string(buffer_string(&input->bytes)), job->fault);
        }
    }
    /*
     * A limit of ours would override a lower one from an option, so then it is a last resort. In
     * large PTX some kernel nearly always needs one.
     */
    fit->plain_first = !fit->relocatable && !job->options.count &&
                       !span_contains(buffer_span(&first->ptxas_options), "maxrregcount") &&
                       (job->ptx_size >= LARGE_PTX || find_cubin(job, NULL, &(struct image){0}));
    return error;
}

static int compile(struct job *job)
{
    struct lowering lowering = {0};
    int error;

    if (job->loaded->linked_from && job->devices_differ)
        return fault_set(
            job->fault, ENOENT,
            "its relocatable code can be linked for one architecture only, and the "
            "devices differ; choose among them with CUDA_VISIBLE_DEVICES, or " SASS_ADVICE);
    /* Without a cubin, the program's own load must fail as it would have. */
    if (!job->original.linker && find_cubin(job, NULL, &(struct image){0}))
        lowering = ptx_version_lower(&job->original);
    error = start_fit(job);
    if (!error)
        error = fit_run(&job->fit, job->fault);
    link_context_leave(&job->link_context);
    if (error == -ENOEXEC)
        ptx_version_explain(lowering, job->fault);
    return error;
}

/* The last trial will do, unless the program wants logs of its load. */
static int load_for_program(struct job *job, struct jit_options *reports)
{
    struct jit_options *options = &job->options;
    int error;

    if (job->trial->handle && !reports->count)
        return 0;
    jit_options_take(options, JIT_REPORTS, reports->count, reports->names, reports->values);
    error = cuda_check(trial_load(job->trial, job->image.data, options), "load it", job->fault);
    jit_options_give_back(options, reports->count, reports->names, reports->values);
    return error;
}

static int describe_result(struct job *job, struct survey *survey)
{
    int error = 0;

    for (size_t i = 0; !error && i < job->units.count; i++)
        error = survey_supply(survey, job->units.items[i].id, &job->units.items[i].unit,
                              &job->units.items[i].plan);
    for (size_t i = 0; !error && i < job->fit.functions.count; i++)
        if (job->fit.functions.items[i].limit.style == COUNT_NOTHING &&
            set_add(&survey->uncounted, job->fit.graph.names.members.items[i]) < 0)
            error = -ENOMEM;
    return error;
}

static void add_to_inventory(const struct job *job)
{
    struct buffer entry = {0};

    inventory_name_settings(
        &(struct inventory_settings){job->architecture, filter_settings(), false, NULL}, &entry);
    inventory_add(&entry);
    if (job->loaded->is_fatbin) {
        inventory_name_image(fatbin_fingerprint(job->loaded->fatbin), &entry);
        inventory_add(&entry);
    }
}

int cuda_instrument(const struct load_input *loaded, const struct jit_options *options,
                    struct jit_options *reports, struct trial *trial, struct survey *survey,
                    struct fault *fault)
{
    struct job job = {.loaded = loaded, .fault = fault, .trial = trial};
    int error;

    if (!filter_wants_library(loaded->owner))
        return -ECANCELED;
    job.request = (struct instrument_request){
        .records = {config_get()->divergence, locate, origins_claim_name, .context = &job},
        .wants_kernel = wants_kernel,
    };
    error = find_oldest_architecture(&job);
    add_to_inventory(&job);
    if (!error)
        error = find_ptx(loaded, options, job.architecture, &job.original, fault);
    if (!error)
        error = compile(&job);
    if (!error)
        error = describe_result(&job, survey);
    if (!error)
        error = load_for_program(&job, reports);
    if (error)
        trial_unload(trial);

    buffer_free(&job.image);
    forget_units(&job);
    free(job.units.items);
    fit_free(&job.fit);
    origin_free(&job.original);
    return error;
}
