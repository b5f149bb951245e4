#include "cuda/instrument/instrument.h"

#include <elf.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/hash.h"
#include "core/config.h"
#include "core/inventory.h"
#include "core/totals.h"
#include "cuda/driver.h"
#include "cuda/instrument/filter.h"
#include "cuda/instrument/find_ptx.h"
#include "cuda/instrument/jit.h"
#include "profile/inventory.h"
#include "ptx/instrument.h"

struct job {
    const struct load_input *loaded;
    struct fault *fault;
    unsigned architecture;
    struct instrument_request request;
    struct origin original;
    struct jit_options options; /* For an image of one input. */
    struct fit fit;
    struct span ptx; /* The input that is being rewritten. */

    /* Of the latest compile. */
    ARRAY(struct instrumented) units;
    struct buffer *image;
};

static bool wants_kernel(struct span name, void *context)
{
    (void)context;
    return filter_wants_kernel(name);
}

static bool claim_name(struct span name, uint64_t hash, void *context)
{
    (void)context;
    return origins_claim_name(name, hash);
}

static int save_as(struct span text, const char *extension, struct buffer *path)
{
    char name[32];

    snprintf(name, sizeof(name), "%016" PRIx64 ".%s", hash_bytes(0, text), extension);
    buffer_truncate(path, 0);
    return totals_save_beside(TRIPLE_NVPTX, name, text, path);
}

/* Text that is in no file is saved beside the profile, for reports to show. */
static int locate(struct buffer *path, void *context)
{
    const struct job *job = context;
    const struct origin *original = &job->original;

    if (!path->size)
        return save_as(job->ptx, "ptx", path);
    if (original->source.size && !strcmp(file_base_name(buffer_string(path)),
                                         file_base_name(buffer_string(&original->source_name))))
        return save_as(buffer_span(&original->source), "cu", path);
    return 0;
}

/* The PTX must run on every device. */
static int find_oldest_architecture(unsigned *oldest, struct fault *fault)
{
    int count = 0, error = cuda_check(cuda.cuDeviceGetCount(&count), "count the devices", fault);

    for (int device = 0; !error && device < count; device++) {
        unsigned architecture;

        error = cuda_device_architecture(device, &architecture, fault);
        if (device == 0 || architecture < *oldest)
            *oldest = architecture;
    }
    return error;
}

static void forget_units(struct job *job)
{
    while (job->units.count)
        instrumented_free(&job->units.items[--job->units.count]);
}

static int rewrite_input(struct job *job, const struct input *input, struct origin *rewritten)
{
    struct instrumented unit = {0};
    int error = -ENOENT;

    job->ptx = span_of_string(buffer_string(&input->bytes));
    if (input->type == CU_JIT_INPUT_PTX)
        error = ptx_instrument(job->ptx, &job->request, &unit, job->fault);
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

static int measure_linked(struct job *job, struct span image)
{
    int error = jit_measure_registers(image.data, &(struct jit_options){0}, &job->fit, job->fault);

    return error || !span_starts_with(image, ELFMAG)
               ? error
               : fit_measure_cubin(&job->fit, image, job->fault);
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
    struct origin rewritten = {.options = job->original.options};
    int error = 0;

    forget_units(job);
    buffer_free(job->image);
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

    if (!error && fit->relocatable) {
        error = jit_link(&rewritten, job->image, job->fault);
        if (!error)
            error = measure_linked(job, buffer_span(job->image));
    } else if (!error) {
        error = jit_measure_ptx(&rewritten.inputs.items[0], &job->options, fit, job->fault);
        if (!error)
            error = jit_make_image(&rewritten.inputs.items[0], job->image);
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
    struct buffer storage = {0};
    struct image cubin;
    int error;

    if (find_cubin(job, &storage, &cubin))
        error = fit_measure_cubin(fit, cubin.bytes, job->fault);
    else if (fit->relocatable)
        error = measure_linked(job, job->loaded->image.bytes);
    else
        error = jit_measure_ptx(&job->original.inputs.items[0], &job->options, fit, job->fault);
    buffer_free(&storage);
    return error;
}

static int start_fit(struct job *job)
{
    const struct input *first = &job->original.inputs.items[0];
    struct fit *fit = &job->fit;
    int error = 0;

    *fit = (struct fit){compile_counted, measure_plain, job,
                        .relocatable = job->original.inputs.count > 1,
                        .stack_may_grow = config_flag(FIT_STACK_VARIABLE)};
    job->request.options = fit_options(fit);
    if (!fit->relocatable) {
        job->options = job->original.options;
        jit_options_take(&job->options, JIT_CODE, first->options.count, first->options.names,
                         first->options.values);
    }
    /* A limit of ours would override a lower one from an option, so then it is a last resort. */
    fit->plain_first = !fit->relocatable && !job->options.count &&
                       !span_contains(buffer_span(&first->ptxas_options), "maxrregcount") &&
                       find_cubin(job, NULL, &(struct image){0});
    for (size_t i = 0; !error && i < job->original.inputs.count; i++)
        if (job->original.inputs.items[i].type == CU_JIT_INPUT_PTX)
            error = fit_add_module(
                fit, span_of_string(buffer_string(&job->original.inputs.items[i].bytes)),
                job->fault);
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
    struct filters filters = filter_settings();
    struct buffer entry = {0};

    inventory_name_settings(job->architecture, &filters, &entry);
    inventory_add(&entry);
    if (job->loaded->is_fatbin) {
        inventory_name_image(fatbin_fingerprint(job->loaded->fatbin), &entry);
        inventory_add(&entry);
    }
}

int cuda_instrument(const struct load_input *loaded, struct jit_options *options,
                    struct buffer *image, struct survey *survey, struct fault *fault)
{
    struct job job = {.loaded = loaded, .fault = fault, .image = image};
    int error;

    if (!filter_wants_library(loaded->owner))
        return -ECANCELED;
    job.request = (struct instrument_request){
        .records = {config_get()->divergence, locate, claim_name, &job},
        .wants_kernel = wants_kernel,
    };
    error = find_oldest_architecture(&job.architecture, fault);
    add_to_inventory(&job);
    if (!error)
        error = find_ptx(loaded, options, job.architecture, &job.original, fault);
    if (!error)
        error = start_fit(&job);
    if (!error)
        error = fit_run(&job.fit, fault);
    if (!error)
        error = describe_result(&job, survey);
    *options = job.options;

    forget_units(&job);
    free(job.units.items);
    fit_free(&job.fit);
    origin_free(&job.original);
    return error;
}
