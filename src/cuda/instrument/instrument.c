#include "cuda/instrument/instrument.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/hash.h"
#include "core/config.h"
#include "core/totals.h"
#include "cuda/driver.h"
#include "cuda/instrument/filter.h"
#include "cuda/instrument/find_ptx.h"
#include "cuda/instrument/jit.h"
#include "ptx/instrument.h"

/* Tuned for each device, large, and not the user's to change. */
#define VENDOR_LIBRARIES                                                                           \
    "libcublas*,libcudnn*,libnccl*,libcufft*,libcurand*,libcusolver*,libcusparse*,libcutensor*,"   \
    "libcudss*,libcufile*,libnpp*,libnvjpeg*,libnvshmem*,libnvinfer*,libcupti*,libcuda.so*,"       \
    "libtorch_cuda*,libtensorflow*,xla_cuda_plugin*,libonnxruntime*"

/* What CuPy generates for its own operations. */
#define VENDOR_KERNELS "cupy_*"

struct job {
    const struct load_input *loaded;
    struct fault *fault;
    struct instrument_request request;
    struct origin original;
    struct span ptx; /* The input that is being rewritten. */
    struct register_counts limits;

    /* Of the latest attempt. */
    ARRAY(struct instrumented) units;
    struct set kernels;
    struct register_counts registers;
    bool cooperative;
};

static bool wants_kernel(struct span name, void *context)
{
    (void)context;
    return filter_wants_kernel(name, VENDOR_KERNELS);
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

static void forget_attempt(struct job *job)
{
    while (job->units.count)
        instrumented_free(&job->units.items[--job->units.count]);
    register_counts_free(&job->registers);
}

static int rewrite_input(struct job *job, const struct input *input, struct origin *rewritten)
{
    struct instrumented unit = {0};
    int error = -ENOENT;

    job->ptx = span_of_string(buffer_string(&input->bytes));
    if (input->type == CU_JIT_INPUT_PTX)
        error = ptx_instrument(job->ptx, &job->request, &unit, job->fault);
    if (error == -ENOENT) {
        origin_add_input(rewritten, input->type, buffer_span(&input->bytes));
        instrumented_free(&unit);
        return 0;
    }
    if (!error) {
        origin_add_input(rewritten, input->type, buffer_span(&unit.text));
        buffer_free(&unit.text);
        job->cooperative |= unit.cooperative;
        error = set_add_all(&job->kernels, &unit.kernels);
    }
    if (!error && !array_push(&job->units, unit))
        error = -ENOMEM;
    if (error)
        instrumented_free(&unit);
    return error;
}

static int attempt(struct job *job, struct buffer *image)
{
    struct origin rewritten = {0};
    int error = 0;

    forget_attempt(job);
    buffer_free(image);
    for (size_t i = 0; !error && i < job->original.inputs.count; i++)
        error = rewrite_input(job, &job->original.inputs.items[i], &rewritten);
    if (!error && rewritten.incomplete)
        error = -ENOMEM;
    if (!error && (!job->units.count || !rewritten.inputs.count))
        error = -ECANCELED;

    if (!error && job->request.options.relocatable) {
        error = jit_link(&rewritten, image, job->fault);
    } else if (!error) {
        *image = rewritten.inputs.items[0].bytes;
        rewritten.inputs.items[0].bytes = (struct buffer){0};
    }
    origin_free(&rewritten);
    return error ? error
                 : jit_count_registers(image->data, &job->kernels, &job->registers, job->fault);
}

/* Notes each kernel that has more registers than it may. `before` may be NULL for "as few as any".
 */
static int find_excess(struct job *job, const struct register_counts *before,
                       struct register_counts *limits)
{
    for (size_t i = 0; i < job->kernels.members.count; i++) {
        struct span kernel = job->kernels.members.items[i];
        unsigned ceiling = registers_ceiling(register_counts_get(before, kernel), job->cooperative);

        if (register_counts_get(&job->registers, kernel) > ceiling &&
            register_counts_set(limits, kernel, ceiling))
            return -ENOMEM;
    }
    return 0;
}

/* A launch that fitted the original must fit this. PTX from a file has no NUL, but our copy has. */
static int keep_launches_fitting(struct job *job, struct buffer *image)
{
    struct register_counts excess = {0}, before = {0};
    int error = find_excess(job, NULL, &excess);

    if (!error && excess.counts.count)
        error = jit_count_registers(job->loaded->image.format == IMAGE_PTX
                                        ? job->original.inputs.items[0].bytes.data
                                        : job->loaded->start,
                                    &job->kernels, &before, job->fault);
    if (!error && excess.counts.count)
        error = find_excess(job, &before, &job->limits);
    if (!error && job->limits.counts.count)
        error = attempt(job, image);
    register_counts_free(&excess);
    register_counts_free(&before);
    return error;
}

int cuda_instrument(const struct load_input *loaded, struct buffer *image, struct survey *survey,
                    struct fault *fault)
{
    struct job job = {.loaded = loaded, .fault = fault};
    unsigned oldest = 0;
    int error;

    if (!filter_wants_library(loaded->owner, VENDOR_LIBRARIES))
        return -ECANCELED;
    job.request = (struct instrument_request){
        .options.limits = &job.limits,
        .records.count_warps = config_get()->divergence,
        .wants_kernel = wants_kernel,
        .records.locate = locate,
        .records.claim_name = claim_name,
        .records.context = &job,
    };
    error = find_oldest_architecture(&oldest, fault);
    if (!error)
        error = find_ptx(loaded, oldest, &job.original, fault);
    job.request.options.relocatable = job.original.inputs.count > 1;
    if (!error)
        error = attempt(&job, image);
    if (!error)
        error = keep_launches_fitting(&job, image);
    for (size_t i = 0; !error && i < job.units.count; i++)
        error = survey_supply(survey, job.units.items[i].id, &job.units.items[i].unit,
                              &job.units.items[i].plan);

    forget_attempt(&job);
    free(job.units.items);
    set_free(&job.kernels);
    register_counts_free(&job.limits);
    origin_free(&job.original);
    return error;
}
