#include "cuda/collect.h"

#include <errno.h>

#include "base/clock.h"
#include "base/thread.h"
#include "core/exit.h"
#include "core/hook.h"
#include "core/status.h"
#include "cuda/capture.h"
#include "cuda/rescue_memory.h"

/* Even an idle device takes a moment to say so. */
#define SHORTEST_WAIT_NS (NS_PER_SECOND / 100)
/* How long reading may take while kernels hold the devices: in all, and at least for each. */
#define BUSY_READ_NS (5 * NS_PER_SECOND)
#define SHORTEST_BUSY_READ_NS NS_PER_SECOND

#define STILL_RUNNING                                                                              \
    "a kernel was still running when its counters were read, so they are incomplete; "             \
    "synchronise first, or raise GPUPROF_WAIT"

#define STILL_CAPTURING                                                                            \
    "a graph capture was still open, so running kernels could not be waited for and the counts "   \
    "may be incomplete"

static atomic_bool collected_at_exit;

void collect_note_capturing(void)
{
    status_note_partial(STILL_CAPTURING);
}

/* The driver refuses to wait for a context in which a stream is capturing, but still copies. */
static int check_wait(CUresult result, struct fault *fault)
{
    if (result != CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED &&
        result != CUDA_ERROR_STREAM_CAPTURE_INVALIDATED)
        return cuda_check(result, "wait for its kernels", fault);
    collect_note_capturing();
    return 0;
}

/*
 * Either call invalidates the context's captures, so with `spare_captures` it gives NOT_READY if
 * any is open. Drivers before 12.5 can only wait without a deadline.
 */
static CUresult begin_wait(const struct context_scope *scope, CUevent event, bool spare_captures)
{
    CUresult result;

    if (spare_captures && !capture_prevent(scope->context))
        return CUDA_ERROR_NOT_READY;
    result = event ? cuda.cuCtxRecordEvent(scope->handle, event) : cuda.cuCtxSynchronize();
    if (spare_captures)
        capture_allow(scope->context);
    return result;
}

/* -EBUSY at the deadline. */
static int wait_for_kernels(const struct context_scope *scope, uint64_t deadline,
                            bool spare_captures, struct fault *fault)
{
    uint64_t start = clock_steady_ns();
    CUresult result;
    CUevent event;

    if (deadline < start + SHORTEST_WAIT_NS)
        deadline = start + SHORTEST_WAIT_NS;
    if (!cuda.cuCtxRecordEvent) {
        result = begin_wait(scope, NULL, spare_captures);
    } else if (!(result = cuda.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING))) {
        result = begin_wait(scope, event, spare_captures);
        while (!result && (result = cuda.cuEventQuery(event)) == CUDA_ERROR_NOT_READY &&
               clock_steady_ns() < deadline) {
            clock_back_off(start);
            result = CUDA_SUCCESS;
        }
        cuda.cuEventDestroy_v2(event);
    }
    return result == CUDA_ERROR_NOT_READY ? -EBUSY : check_wait(result, fault);
}

bool collect_wait_idle(const struct context_scope *scope, uint64_t deadline)
{
    return wait_for_kernels(scope, deadline, true, &(struct fault){0}) != -EBUSY;
}

struct collection {
    enum read_mode mode;
    uint64_t deadline;
    bool whole; /* Not one module alone, so the areas too. */
    struct selection selection;
};

static bool wants(const struct collection *collection, struct module *module,
                  struct context *context)
{
    return module_can_be_in(context, module) &&
           (collection->mode != READ_SNAPSHOT ||
            registry_residency(module, context) != RESIDENCY_UNKNOWN);
}

static bool has_work(const struct collection *collection, struct context *context)
{
    for (size_t i = 0; i < collection->selection.modules.count; i++)
        if (wants(collection, collection->selection.modules.items[i], context))
            return true;
    return collection->whole && rescue_memory_exists(context->device);
}

static void note_unread(void)
{
    if (!collected_at_exit)
        status_note_unread();
}

static void report(struct module *module, struct context *context, int error, struct fault *fault)
{
    if (error == -ESHUTDOWN && collected_at_exit)
        return;
    if (registry_residency(module, context) == RESIDENCY_RESCUED)
        status_note_unread();
    else if (error != -ENODEV || module->context) /* A library need not be in every context. */
        status_skip(buffer_string(&module->name), fault_text(fault, error));
}

/* False if kernels were running at the deadline, in which case nothing was read. */
static bool read_context(const struct collection *collection, struct context *context)
{
    struct context_scope scope = {.context = context};
    struct device device = context_scope_device(&scope);
    struct fault fault = {0};
    int error = context_scope_enter(&scope, &fault);

    if (!error && (collection->mode == READ_IF_IDLE || collection->mode == READ_LAST))
        error = wait_for_kernels(&scope, collection->deadline,
                                 collection->mode == READ_IF_IDLE && !state_exiting(), &fault);
    for (size_t i = 0; error != -EBUSY && i < collection->selection.modules.count; i++) {
        struct module *module = collection->selection.modules.items[i];
        struct instance *instance;

        scope.module = module;
        if (!wants(collection, module, context))
            continue;
        if (error)
            report(module, context, error, &fault);
        else if ((instance = registry_instance(module, context)))
            instance_read(instance, &device);
    }
    if (error ? error != -EBUSY && error != -ENODEV
              : collection->whole && !rescue_memory_read(&scope))
        note_unread();
    context_scope_leave(&scope);
    return error != -EBUSY;
}

static void select_or_report(struct selection *selection, struct module *module,
                             struct context *context)
{
    int error = registry_select(selection, module, context);

    if (error && !(error == -ESHUTDOWN && collected_at_exit)) {
        status_skip("CUDA code", error == -ENOMEM ? "out of memory" : "cannot list the devices");
        status_note_unread();
    }
}

static bool read_selection(struct module *module, struct context *context, enum read_mode mode)
{
    struct collection collection = {mode, state_wait_deadline(), .whole = !module};
    bool idle = true;

    select_or_report(&collection.selection, module, context);
    for (size_t i = 0; i < collection.selection.contexts.count; i++)
        if (has_work(&collection, collection.selection.contexts.items[i]))
            idle &= read_context(&collection, collection.selection.contexts.items[i]);
    registry_release(&collection.selection);
    return idle;
}

bool collect_counts(struct module *module, struct context *context, enum read_mode mode)
{
    if (read_selection(module, context, mode))
        return true;
    if (mode == READ_IF_IDLE)
        return false;
    status_note_partial(STILL_RUNNING);
    return read_selection(module, context, READ_NOW);
}

static void end_busy_read(struct context *context)
{
    context->read_deadline = 0;
    pin_release(&context->pins);
}

static void *read_busy(void *context)
{
    struct hook_frame frame;

    if (hook_enter(&frame)) {
        read_selection(NULL, context, READ_NOW);
        hook_leave(&frame);
    }
    end_busy_read(context);
    return NULL;
}

/*
 * Asking for the counters of a library that a context has not used yet loads it there, and that
 * waits for running kernels. A hung kernel must not keep the process from ending.
 */
static void read_or_give_up(struct context *context, uint64_t deadline)
{
    uint64_t now = clock_steady_ns();
    int error = -ETIMEDOUT;

    if (deadline < now + SHORTEST_BUSY_READ_NS)
        deadline = now + SHORTEST_BUSY_READ_NS;
    if (!context->read_deadline) {
        if (!pin_acquire(&context->pins))
            return; /* Its teardown has read it. */
        context->read_deadline = deadline;
        error = thread_run_with_timeout(read_busy, context, deadline - now);
        if (error && error != -ETIMEDOUT)
            end_busy_read(context);
    }
    if (error)
        status_skip("the CUDA code not yet read",
                    error == -ETIMEDOUT ? "the driver blocks until the kernel ends; --interval or "
                                          "--rescue would keep its counts"
                                        : "cannot start a thread");
}

static void read_all_or_give_up(void)
{
    uint64_t deadline = clock_steady_ns() + BUSY_READ_NS;
    struct selection selection = {0};

    select_or_report(&selection, NULL, NULL);
    for (size_t i = 0; i < selection.contexts.count; i++)
        read_or_give_up(selection.contexts.items[i], deadline);
    registry_release(&selection);
}

static void collect_all(bool wait)
{
    static atomic_bool hung;

    if (!wait) {
        collect_counts(NULL, NULL, READ_SNAPSHOT);
    } else if (!hung && !collect_counts(NULL, NULL, READ_IF_IDLE)) {
        hung = state_exiting();
        status_note_partial(capture_is_open(NULL) ? STILL_CAPTURING : STILL_RUNNING);
        read_all_or_give_up();
    }
    if (state_exiting())
        collected_at_exit = true;
}

void collect_watch_exit(void)
{
    static struct backend backend = {.collect = collect_all, .shares_counts = true};

    exit_watch(&backend);
}
