#include "cuda/collect.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>

#include "base/clock.h"

/* Even an idle device takes a moment to say so. */
#define SHORTEST_WAIT_NS (NS_PER_SECOND / 100)
/* How long a read may take at exit while a kernel holds the device. */
#define BUSY_READ_NS (5 * NS_PER_SECOND)

#define STILL_RUNNING                                                                              \
    "a kernel was still running when its counters were read, so they are incomplete; "             \
    "synchronise first, or raise GPUPROF_WAIT"

static atomic_bool collected_at_exit;

/* One context, made current on this thread. */
struct visit {
    struct context *context;
    CUcontext handle;
    CUstream stream;
    CUstreamCaptureMode capture_mode;
    bool retained, pushed, relaxed;
    const struct module *module;
};

static int find_global(const struct device *device, const char *symbol, struct extent *extent,
                       struct fault *fault)
{
    const struct module *module = ((struct visit *)device->context)->module;
    CUdeviceptr address = 0;
    size_t size = 0;
    CUresult result = module->context
                          ? cuda.cuModuleGetGlobal_v2(&address, &size, module->handle, symbol)
                          : cuda.cuLibraryGetGlobal(&address, &size, module->handle, symbol);

    *extent = (struct extent){address, size};
    if (result == CUDA_ERROR_NOT_FOUND)
        return -ENOENT;
    if (result == CUDA_ERROR_NO_BINARY_FOR_GPU)
        return -ENODEV;
    return cuda_check(result, "find its counters", fault);
}

static int copy_out(const struct device *device, void *to, struct extent from, struct fault *fault)
{
    CUstream stream = ((struct visit *)device->context)->stream;
    CUresult result = cuda.cuMemcpyDtoHAsync_v2(to, from.address, from.size, stream);

    return cuda_check(result ? result : cuda.cuStreamSynchronize(stream), "copy its counters",
                      fault);
}

static int clear(const struct device *device, struct extent extent, struct fault *fault)
{
    CUstream stream = ((struct visit *)device->context)->stream;
    CUresult result = cuda.cuMemsetD8Async(extent.address, 0, extent.size, stream);

    return cuda_check(result ? result : cuda.cuStreamSynchronize(stream), "clear its counters",
                      fault);
}

/* -ENODEV if it is a primary context that is not running: we must not start one. */
static int visit_begin(struct visit *visit, struct fault *fault)
{
    CUresult result = CUDA_SUCCESS;
    unsigned flags;
    int active = 0;

    visit->handle = visit->context->handle;
    if (!visit->handle) {
        result = cuda.cuDevicePrimaryCtxGetState(visit->context->device, &flags, &active);
        if (!result && !active)
            return fault_set(fault, ENODEV, "its context ended without a call that gpuprof saw");
        if (!result)
            result = cuda.cuDevicePrimaryCtxRetain(&visit->handle, visit->context->device);
        visit->retained = !result;
    }
    if (!result)
        visit->pushed = !(result = cuda.cuCtxPushCurrent_v2(visit->handle));
    visit->capture_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    if (!result)
        visit->relaxed = !(result = cuda.cuThreadExchangeStreamCaptureMode(&visit->capture_mode));
    /* The default stream would wait for, and join the captures of, the program's streams. */
    if (!result)
        result = cuda.cuStreamCreate(&visit->stream, CU_STREAM_NON_BLOCKING);
    if (result)
        visit->stream = NULL;
    return cuda_check(result, "enter its context", fault);
}

static void visit_end(struct visit *visit)
{
    CUcontext popped;

    if (visit->stream)
        cuda.cuStreamDestroy_v2(visit->stream);
    if (visit->relaxed)
        cuda.cuThreadExchangeStreamCaptureMode(&visit->capture_mode);
    /* Left undone, either would change what the program's own calls mean: try twice. */
    if (visit->pushed && cuda.cuCtxPopCurrent_v2(&popped))
        cuda.cuCtxPopCurrent_v2(&popped);
    if (visit->retained && cuda.cuDevicePrimaryCtxRelease_v2(visit->context->device))
        cuda.cuDevicePrimaryCtxRelease_v2(visit->context->device);
}

/* The driver refuses to wait for a context in which a stream is capturing, but still copies. */
static int check_wait(CUresult result, struct fault *fault)
{
    if (result != CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED &&
        result != CUDA_ERROR_STREAM_CAPTURE_INVALIDATED)
        return cuda_check(result, "wait for its kernels", fault);
    core_note_partial("a graph capture was still open, so running kernels could not be waited for "
                      "and the counts may be incomplete");
    return 0;
}

/* -EBUSY at the deadline. Drivers before 12.5 can only wait without one. */
static int wait_for_kernels(const struct visit *visit, uint64_t deadline, struct fault *fault)
{
    uint64_t start = clock_steady_ns();
    CUresult result;
    CUevent event;

    if (!cuda.cuCtxRecordEvent)
        return check_wait(cuda.cuCtxSynchronize(), fault);
    if (deadline < start + SHORTEST_WAIT_NS)
        deadline = start + SHORTEST_WAIT_NS;
    result = cuda.cuEventCreate(&event, CU_EVENT_DISABLE_TIMING);
    if (!result) {
        result = cuda.cuCtxRecordEvent(visit->handle, event);
        while (!result && (result = cuda.cuEventQuery(event)) == CUDA_ERROR_NOT_READY &&
               clock_steady_ns() < deadline) {
            clock_back_off(start);
            result = CUDA_SUCCESS;
        }
        cuda.cuEventDestroy_v2(event);
    }
    return result == CUDA_ERROR_NOT_READY ? -EBUSY : check_wait(result, fault);
}

static bool lives_in(const struct module *module, const struct context *context)
{
    return !module->context || module->context == context;
}

static bool has_work(const struct selection *selection, const struct context *context)
{
    for (size_t i = 0; i < selection->modules.count; i++)
        if (lives_in(selection->modules.items[i], context))
            return true;
    return false;
}

static void report(const struct module *module, int error, struct fault *fault)
{
    if (error == -ESHUTDOWN && collected_at_exit)
        return;
    if (error != -ENODEV || module->context) /* A library need not be in every context. */
        core_skip(buffer_string(&module->name), fault_text(fault, error));
}

/* False if kernels were running at the deadline, in which case nothing was read. */
static bool read_context(const struct selection *selection, struct context *context, bool wait,
                         uint64_t deadline)
{
    struct visit visit = {.context = context};
    struct device device = {find_global, copy_out, clear, .context = &visit};
    struct fault fault = {0};
    int error = visit_begin(&visit, &fault);

    if (!error && wait)
        error = wait_for_kernels(&visit, deadline, &fault);
    for (size_t i = 0; error != -EBUSY && i < selection->modules.count; i++) {
        struct module *module = selection->modules.items[i];
        struct instance *instance;

        visit.module = module;
        if (lives_in(module, context) && error)
            report(module, error, &fault);
        else if (lives_in(module, context) && (instance = registry_instance(module, context)))
            core_read(instance, &device);
    }
    visit_end(&visit);
    return error != -EBUSY;
}

static bool read_selection(struct module *module, struct context *context, bool wait)
{
    uint64_t deadline = core_deadline();
    struct selection selection = {0};
    int error = registry_select(&selection, module, context);
    bool idle = true;

    if (error && !(error == -ESHUTDOWN && collected_at_exit))
        core_skip("CUDA code", error == -ENOMEM ? "out of memory" : "cannot list the devices");
    for (size_t i = 0; i < selection.contexts.count; i++)
        if (has_work(&selection, selection.contexts.items[i]))
            idle &= read_context(&selection, selection.contexts.items[i], wait, deadline);
    registry_release(&selection);
    return idle;
}

bool cuda_collect(struct module *module, struct context *context, enum patience patience)
{
    if (read_selection(module, context, patience != READ_NOW))
        return true;
    if (patience == READ_IF_IDLE)
        return false;
    core_note_partial(STILL_RUNNING);
    return read_selection(module, context, false);
}

static void *read_all(void *unused)
{
    struct hook_frame frame;

    if (core_enter(&frame)) {
        read_selection(NULL, NULL, false);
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
    sigset_t all, previous;
    pthread_t thread;
    int error;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    error = pthread_create(&thread, NULL, read_all, NULL);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (!error && pthread_timedjoin_np(thread, NULL, &deadline))
        pthread_detach(thread);
}

static void collect_all(bool wait)
{
    static atomic_bool hung;

    if (!wait) {
        cuda_collect(NULL, NULL, READ_NOW);
    } else if (!hung && !cuda_collect(NULL, NULL, READ_IF_IDLE)) {
        hung = core_exiting();
        core_note_partial(STILL_RUNNING);
        read_all_or_give_up();
    }
    if (core_exiting())
        collected_at_exit = true;
}

void cuda_watch_exit(void)
{
    static struct backend backend = {.collect = collect_all};

    core_watch_exit(&backend);
}
