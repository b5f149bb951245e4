#include "cuda/collect.h"

#include <errno.h>

#include "base/clock.h"
#include "cuda/slots.h"

/* Even an idle device takes a moment to say so. */
#define SHORTEST_WAIT_NS (NS_PER_SECOND / 100)
/* How long a read may take at exit while a kernel holds the device. */
#define BUSY_READ_NS (5 * NS_PER_SECOND)

#define STILL_RUNNING                                                                              \
    "a kernel was still running when its counters were read, so they are incomplete; "             \
    "synchronise first, or raise GPUPROF_WAIT"

#define STILL_CAPTURING                                                                            \
    "a graph capture was still open, so running kernels could not be waited for and the counts "   \
    "may be incomplete"

static atomic_bool collected_at_exit;
static atomic_int captures, waits_beginning;

void cuda_count_captures(int change)
{
    uint64_t start = clock_steady_ns();

    if (change > 0 || captures > 0)
        captures += change;
    while (change > 0 && waits_beginning)
        clock_back_off(start);
}

bool cuda_capturing(void)
{
    return captures > 0;
}

void cuda_note_unwaited(void)
{
    core_note_partial(cuda_capturing() ? STILL_CAPTURING : STILL_RUNNING);
}

/* The driver refuses to wait for a context in which a stream is capturing, but still copies. */
static int check_wait(CUresult result, struct fault *fault)
{
    if (result != CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED &&
        result != CUDA_ERROR_STREAM_CAPTURE_INVALIDATED)
        return cuda_check(result, "wait for its kernels", fault);
    core_note_partial(STILL_CAPTURING);
    return 0;
}

/*
 * Either call invalidates the context's captures, so with `spare_captures` it gives NOT_READY if
 * any is open. Drivers before 12.5 can only wait without a deadline.
 */
static CUresult begin_wait(const struct visit *visit, CUevent event, bool spare_captures)
{
    CUresult result = CUDA_ERROR_NOT_READY;

    waits_beginning += spare_captures;
    if (!spare_captures || !cuda_capturing())
        result = event ? cuda.cuCtxRecordEvent(visit->handle, event) : cuda.cuCtxSynchronize();
    waits_beginning -= spare_captures;
    return result;
}

/* -EBUSY at the deadline. */
static int wait_for_kernels(const struct visit *visit, uint64_t deadline, bool spare_captures,
                            struct fault *fault)
{
    uint64_t start = clock_steady_ns();
    CUresult result;
    CUevent event;

    if (deadline < start + SHORTEST_WAIT_NS)
        deadline = start + SHORTEST_WAIT_NS;
    if (!cuda.cuCtxRecordEvent) {
        result = begin_wait(visit, NULL, spare_captures);
    } else if (!(result = cuda.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING))) {
        result = begin_wait(visit, event, spare_captures);
        while (!result && (result = cuda.cuEventQuery(event)) == CUDA_ERROR_NOT_READY &&
               clock_steady_ns() < deadline) {
            clock_back_off(start);
            result = CUDA_SUCCESS;
        }
        cuda.cuEventDestroy_v2(event);
    }
    return result == CUDA_ERROR_NOT_READY ? -EBUSY : check_wait(result, fault);
}

bool cuda_wait_idle(const struct visit *visit, uint64_t deadline)
{
    return wait_for_kernels(visit, deadline, true, &(struct fault){0}) != -EBUSY;
}

struct reading {
    enum patience patience;
    uint64_t deadline;
    bool whole; /* Not one module alone, so the slots too. */
    struct selection selection;
};

static bool wants(const struct reading *reading, struct module *module, struct context *context)
{
    return visit_covers(context, module) &&
           (reading->patience != READ_SETTLED || registry_footing(module, context) != FOOTING_NONE);
}

static bool has_work(const struct reading *reading, struct context *context)
{
    for (size_t i = 0; i < reading->selection.modules.count; i++)
        if (wants(reading, reading->selection.modules.items[i], context))
            return true;
    return reading->whole && slots_exist(context->device);
}

static void note_unread(void)
{
    if (!collected_at_exit)
        core_note_unread();
}

static void report(struct module *module, struct context *context, int error, struct fault *fault)
{
    if (error == -ESHUTDOWN && collected_at_exit)
        return;
    if (registry_footing(module, context) == FOOTING_HELD)
        core_note_unread();
    else if (error != -ENODEV || module->context) /* A library need not be in every context. */
        core_skip(buffer_string(&module->name), fault_text(fault, error));
}

/* False if kernels were running at the deadline, in which case nothing was read. */
static bool read_context(const struct reading *reading, struct context *context)
{
    struct visit visit = {.context = context};
    struct device device = visit_device(&visit);
    struct fault fault = {0};
    int error = visit_begin(&visit, &fault);

    if (!error && (reading->patience == READ_IF_IDLE || reading->patience == READ_LAST))
        error = wait_for_kernels(&visit, reading->deadline,
                                 reading->patience == READ_IF_IDLE && !core_exiting(), &fault);
    for (size_t i = 0; error != -EBUSY && i < reading->selection.modules.count; i++) {
        struct module *module = reading->selection.modules.items[i];
        struct instance *instance;

        visit.module = module;
        if (!wants(reading, module, context))
            continue;
        if (error)
            report(module, context, error, &fault);
        else if ((instance = registry_instance(module, context)))
            core_read(instance, &device);
    }
    if (error ? error != -EBUSY && error != -ENODEV : reading->whole && !slots_read(&visit))
        note_unread();
    visit_end(&visit);
    return error != -EBUSY;
}

static bool read_selection(struct module *module, struct context *context, enum patience patience)
{
    struct reading reading = {patience, core_deadline(), .whole = !module};
    int error = registry_select(&reading.selection, module, context);
    bool idle = true;

    if (error && !(error == -ESHUTDOWN && collected_at_exit)) {
        core_skip("CUDA code", error == -ENOMEM ? "out of memory" : "cannot list the devices");
        core_note_unread();
    }
    for (size_t i = 0; i < reading.selection.contexts.count; i++)
        if (has_work(&reading, reading.selection.contexts.items[i]))
            idle &= read_context(&reading, reading.selection.contexts.items[i]);
    registry_release(&reading.selection);
    return idle;
}

bool cuda_collect(struct module *module, struct context *context, enum patience patience)
{
    if (read_selection(module, context, patience))
        return true;
    if (patience == READ_IF_IDLE)
        return false;
    core_note_partial(STILL_RUNNING);
    return read_selection(module, context, READ_NOW);
}

static void *read_all(void *unused)
{
    struct hook_frame frame;

    if (core_enter(&frame)) {
        read_selection(NULL, NULL, READ_NOW);
        core_leave(&frame);
    }
    return unused;
}

/*
 * Asking for the counters of a library that a context has not used yet loads it there, and that
 * waits for running kernels. A hung kernel must not keep the process from ending.
 */
static void read_all_or_give_up(void)
{
    struct timespec deadline = clock_timespec(clock_wall_ns() + BUSY_READ_NS);
    pthread_t thread;

    if (!core_start_thread(&thread, read_all) && pthread_timedjoin_np(thread, NULL, &deadline)) {
        pthread_detach(thread);
        registry_abandon();
        core_skip("the CUDA code not yet read", "the driver blocks until the kernel ends; "
                                                "--interval or --rescue would keep its counts");
    }
}

static void collect_all(bool wait)
{
    static atomic_bool hung;

    if (!wait) {
        cuda_collect(NULL, NULL, READ_SETTLED);
    } else if (!hung && !cuda_collect(NULL, NULL, READ_IF_IDLE)) {
        hung = core_exiting();
        cuda_note_unwaited();
        read_all_or_give_up();
    }
    if (core_exiting())
        collected_at_exit = true;
}

void cuda_watch_exit(void)
{
    static struct backend backend = {.collect = collect_all, .shares_counts = true};

    core_watch_exit(&backend);
}
