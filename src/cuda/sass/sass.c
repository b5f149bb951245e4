#include "cuda/sass/sass.h"

#include <errno.h>

#include "base/once.h"
#include "core/config.h"
#include "core/hook.h"
#include "core/inventory.h"
#include "core/status.h"
#include "cuda/capture.h"
#include "cuda/sass/choice.h"
#include "cuda/sass/contexts.h"
#include "cuda/sass/counts.h"
#include "cuda/sass/executables.h"
#include "cuda/sass/launches.h"
#include "image/elf.h"
#include "profile/inventory.h"

static atomic_bool started;

static void take_notice(const struct notice *notice)
{
    if (notice->event == NOTICE_CONTEXT_CREATED) {
        contexts_note_created(notice->context);
    } else if (notice->event == NOTICE_CONTEXT_ENDING) {
        contexts_note_ending(notice->context);
        executables_forget(notice->context);
    } else if (notice->event == NOTICE_MODULE_LOADED) {
        counts_add_cubin(notice->cubin);
    } else if (notice->event == NOTICE_CONDITIONAL_ADDED || notice->event == NOTICE_NODE_ENDING) {
        graph_kernels_note_bodies(notice->node, notice->bodies, notice->body_count);
    } else {
        executables_follow(notice);
    }
}

static void on_notice(const struct notice *notice)
{
    struct hook_frame frame;
    int saved_errno = errno;

    if (notice->event == NOTICE_LAUNCH_BEGINS || notice->event == NOTICE_INSTANTIATION_BEGINS) {
        launches_begin(notice);
    } else if (notice->event == NOTICE_LAUNCH_ENDED ||
               notice->event == NOTICE_INSTANTIATION_ENDED) {
        launches_end(notice);
    } else if (hook_enter(&frame)) {
        take_notice(notice);
        hook_leave(&frame);
    } else {
        take_notice(notice);
    }
    errno = saved_errno;
}

bool sass_start(const void *caller)
{
    static struct process_once tried;
    struct fault fault = {0};
    int error;

    if (!config_get()->sass || !process_once_begin(&tried))
        return started;
    elf_prepare();
    error = cupti_start(caller, on_notice, &fault);
    if (!error)
        capture_watch(contexts_pause);
    started = !error;
    process_once_end(&tried);
    if (error)
        status_skip("machine code", fault_text(&fault, error));
    return started;
}

bool sass_is_on(void)
{
    return started;
}

/* CUPTI shows only the cubins that come to run, and the lines of the others are to show as 0. */
static int add_image(const struct image *image, struct fault *fault)
{
    int error = choice_add_kernels(image, fault);

    if (!error && image->format == IMAGE_ELF)
        counts_add_cubin(image->bytes);
    return error;
}

static int add_for_architecture(struct fatbin fatbin, unsigned architecture, struct fault *fault)
{
    struct buffer storage = {0};
    struct fatbin_entry entry;
    struct image image;
    int found = config_flag("CUDA_FORCE_PTX_JIT")
                    ? 0
                    : fatbin_best(fatbin, IMAGE_ELF, architecture, &entry, fault);
    int error;

    if (!found)
        found = fatbin_best(fatbin, IMAGE_PTX, architecture, &entry, fault);
    if (found <= 0)
        return found;
    error = fatbin_extract(&entry, &storage, &image, fault);
    if (!error)
        error = add_image(&image, fault);
    buffer_free(&storage);
    return error;
}

int sass_add_image(const struct load_input *input, struct fault *fault)
{
    struct filters filters = choice_filters();
    unsigned architecture = 0, previous = 0;
    struct buffer entry = {0};
    int count = 0, error;

    if (!filters_want_library(&filters, input->owner))
        return -ECANCELED;
    error = cuda_check(cuda.cuDeviceGetCount(&count), "count the devices", fault);
    for (int device = 0; !error && device < count; device++, previous = architecture) {
        error = cuda_device_architecture(device, &architecture, fault);
        if (error || architecture == previous)
            continue;
        inventory_name_settings(&(struct inventory_settings){architecture, filters, true, NULL},
                                &entry);
        inventory_add(&entry);
        if (input->is_fatbin)
            error = add_for_architecture(input->fatbin, architecture, fault);
    }
    if (error || !input->is_fatbin)
        return error ? error : add_image(&input->image, fault);
    inventory_name_image(fatbin_fingerprint(input->fatbin), &entry);
    inventory_add(&entry);
    return 0;
}
