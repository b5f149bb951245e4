/* Streams, events, and capture into graphs. */
#include <pthread.h>
#include <stdlib.h>

#include "tests/drivers/cuda/graph.h"
#include "tests/drivers/cuda/tool.h"
#include "tests/drivers/cuda/work.h"

struct CUstream_st {
    struct handle handle;
    struct queue queue;
    CUgraph graph; /* Set while capturing. */
    CUstreamCaptureMode mode;
    pthread_t capturer;
    bool invalidated;
};

struct CUevent_st {
    struct handle handle;
    struct queue queue;
    uint64_t ticket;
};

static _Thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

static bool is_created(CUstream stream)
{
    return stream && stream != CU_STREAM_LEGACY && stream != CU_STREAM_PER_THREAD;
}

static CUresult check_created(CUstream stream)
{
    return handle_is(stream, HANDLE_STREAM) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

static CUresult invalidate(CUstream stream, CUresult status)
{
    if (!stream)
        return CUDA_SUCCESS;
    stream->invalidated = true;
    return status;
}

static bool captures_in(void *object, const void *context)
{
    CUstream stream = object;

    return stream->graph && stream->queue.context == context;
}

static bool captures_beside_legacy(void *object, const void *context)
{
    return captures_in(object, context) && !((CUstream)object)->queue.non_blocking;
}

static bool forbids_unsafe_calls(void *object, const void *unused)
{
    CUstream stream = object;

    (void)unused;
    if (!stream->graph || stream->mode == CU_STREAM_CAPTURE_MODE_RELAXED ||
        thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED)
        return false;
    return pthread_equal(stream->capturer, pthread_self()) ||
           (stream->mode == CU_STREAM_CAPTURE_MODE_GLOBAL && thread_mode == stream->mode);
}

CUresult capture_check_unsafe_call(void)
{
    return invalidate(handle_find(HANDLE_STREAM, forbids_unsafe_calls, NULL),
                      CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

/* No capture mode allows waiting for a whole context in which a stream is capturing. */
static CUresult check_no_capture(CUcontext context)
{
    return invalidate(handle_find(HANDLE_STREAM, captures_in, context),
                      CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

CUresult work_find_queue(CUstream stream, struct queue *queue)
{
    *queue = (struct queue){context_current(), QUEUE_LEGACY, false};
    if (!is_created(stream))
        return invalidate(handle_find(HANDLE_STREAM, captures_beside_legacy, queue->context),
                          CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    if (check_created(stream))
        return CUDA_ERROR_INVALID_HANDLE;
    *queue = stream->queue;
    return invalidate(stream->graph ? stream : NULL, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
}

static CUresult finish(struct queue queue, uint64_t ticket)
{
    work_finish(queue, ticket);
    if (driver_dead)
        return CUDA_ERROR_DEINITIALIZED;
    return queue.context ? context_check(queue.context) : CUDA_SUCCESS;
}

static CUresult query(struct queue queue, uint64_t ticket)
{
    return work_pending(queue, ticket) ? CUDA_ERROR_NOT_READY : finish(queue, ticket);
}

CUresult work_wait(CUstream stream)
{
    struct queue queue;

    return work_find_queue(stream, &queue) ?: finish(queue, work_next_ticket());
}

CUresult work_synchronize(CUcontext context)
{
    return check_no_capture(context)
               ?: finish((struct queue){context, QUEUE_ALL, false}, work_next_ticket());
}

static bool has_code(void *object, const void *code)
{
    return ((CUfunction)object)->code == code;
}

CUfunction work_function(const struct launch *launch)
{
    return handle_find(HANDLE_FUNCTION, has_code, launch->kernel);
}

void work_run(struct queue queue, const struct launch *launch, bool in_graph)
{
    CUfunction function = work_function(launch);

    if (function)
        tool_notify((struct tool_event){TOOL_KERNEL_RUNS, queue.context, function->handle.owner,
                                        .kernel = function->name, .shape = &launch->shape,
                                        .in_graph = in_graph});
    work_submit(queue, launch);
}

CUresult work_launch(CUstream stream, const struct sim_function *kernel, struct sim_launch shape)
{
    struct launch launch = {kernel, .shape = shape};
    struct queue queue;
    CUresult status;

    for (size_t i = 0; sim_parameter_size(kernel, i); i++)
        buffer_append(&launch.arguments, shape.arguments[i], sim_parameter_size(kernel, i));
    if (handle_is(stream, HANDLE_STREAM) && stream->graph) {
        graph_add(stream->graph, &launch);
        buffer_free(&launch.arguments);
        return stream->invalidated ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
    }
    status = work_find_queue(stream, &queue);
    if (!status)
        work_run(queue, &launch, false);
    buffer_free(&launch.arguments);
    return status;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    static uint64_t next_id = QUEUE_FIRST_CREATED;
    CUresult status = ENTER(NEEDS_CONTEXT);

    if (!status) {
        *stream = handle_new(HANDLE_STREAM, sizeof(**stream), context_current(), NULL);
        (*stream)->queue =
            (struct queue){context_current(), next_id++, flags & CU_STREAM_NON_BLOCKING};
    }
    return driver_leave(status);
}

static CUresult destroy(void *object, enum handle_kind kind)
{
    if (!handle_is(object, kind))
        return CUDA_ERROR_INVALID_HANDLE;
    handle_free(object);
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy_v2(CUstream stream)
{
    return driver_leave(ENTER(NEEDS_INIT) ?: destroy(stream, HANDLE_STREAM));
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context)
{
    CUresult status =
        is_created(stream) ? ENTER(NEEDS_INIT) ?: check_created(stream) : ENTER(NEEDS_CONTEXT);

    if (!status)
        *context = is_created(stream) ? stream->queue.context : context_current();
    return driver_leave(status);
}

CUresult cuStreamSynchronize(CUstream stream)
{
    return driver_leave(ENTER(NEEDS_CONTEXT | NEEDS_NO_CAPTURE) ?: work_wait(stream));
}

CUresult cuStreamQuery(CUstream stream)
{
    struct queue queue = {0};

    return driver_leave(ENTER(NEEDS_CONTEXT | NEEDS_NO_CAPTURE) ?: work_find_queue(stream, &queue)
                            ?: query(queue, work_next_ticket()));
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    CUresult status = ENTER(NEEDS_CONTEXT);

    (void)flags;
    if (!status)
        *event = handle_new(HANDLE_EVENT, sizeof(**event), context_current(), NULL);
    return driver_leave(status);
}

CUresult cuEventDestroy_v2(CUevent event)
{
    return driver_leave(ENTER(NEEDS_INIT) ?: destroy(event, HANDLE_EVENT));
}

static CUresult check_event(CUevent event)
{
    return handle_is(event, HANDLE_EVENT) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

static CUresult record(CUevent event, struct queue queue)
{
    if (check_event(event) || event->handle.owner != queue.context)
        return CUDA_ERROR_INVALID_HANDLE;
    event->queue = queue;
    event->ticket = work_next_ticket();
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    struct queue queue = {0};

    return driver_leave(ENTER(NEEDS_CONTEXT) ?: work_find_queue(stream, &queue) ?: record(event, queue));
}

CUresult cuCtxRecordEvent(CUcontext context, CUevent event)
{
    return driver_leave(ENTER(NEEDS_INIT) ?: context_check(context) ?: check_no_capture(context)
                            ?: record(event, (struct queue){context, QUEUE_ALL, false}));
}

CUresult cuEventQuery(CUevent event)
{
    return driver_leave(ENTER(NEEDS_NO_CAPTURE) ?: check_event(event)
                            ?: query(event->queue, event->ticket));
}

CUresult cuEventSynchronize(CUevent event)
{
    return driver_leave(ENTER(NEEDS_NO_CAPTURE) ?: check_event(event)
                            ?: finish(event->queue, event->ticket));
}

/* It is the caller that waits. */
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags)
{
    (void)stream, (void)flags;
    return driver_leave(ENTER(NEEDS_CONTEXT) ?: check_event(event)
                            ?: finish(event->queue, event->ticket));
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    CUresult status = ENTER(NEEDS_INIT);
    CUstreamCaptureMode before = thread_mode;

    if (!status) {
        thread_mode = *mode;
        *mode = before;
    }
    return driver_leave(status);
}

static CUresult begin_capture(CUstream stream, CUstreamCaptureMode mode)
{
    if (check_created(stream))
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    if (stream->graph)
        return CUDA_ERROR_ILLEGAL_STATE;
    stream->graph = graph_new(stream);
    stream->mode = mode;
    stream->capturer = pthread_self();
    stream->invalidated = false;
    return CUDA_SUCCESS;
}

static CUresult end_capture(CUstream stream, CUgraph *graph)
{
    if (check_created(stream) || !stream->graph)
        return CUDA_ERROR_ILLEGAL_STATE;
    *graph = stream->graph;
    (*graph)->handle.owner = stream->queue.context;
    stream->graph = NULL;
    if (!stream->invalidated)
        return CUDA_SUCCESS;
    handle_free(*graph);
    *graph = NULL;
    return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *capturing)
{
    CUresult status = ENTER(NEEDS_CONTEXT);

    *capturing = handle_is(stream, HANDLE_STREAM) && stream->graph ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                                                   : CU_STREAM_CAPTURE_STATUS_NONE;
    return driver_leave(status);
}

CUresult cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode mode)
{
    return driver_leave(ENTER(NEEDS_CONTEXT) ?: begin_capture(stream, mode));
}

CUresult cuStreamBeginCapture_v2_ptsz(CUstream stream, CUstreamCaptureMode mode)
{
    return driver_leave(ENTER(NEEDS_CONTEXT) ?: begin_capture(stream, mode));
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph)
{
    return driver_leave(ENTER(NEEDS_CONTEXT) ?: end_capture(stream, graph));
}

CUresult cuStreamEndCapture_ptsz(CUstream stream, CUgraph *graph)
{
    return driver_leave(ENTER(NEEDS_CONTEXT) ?: end_capture(stream, graph));
}

CUresult cuStreamBeginCaptureToCig(CUstream stream, void *parameters)
{
    (void)parameters;
    return driver_leave(ENTER(NEEDS_CONTEXT)
                            ?: begin_capture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
}

/* The captured work would go to a graphics API, so it never runs. */
CUresult cuStreamEndCaptureToCig(CUstream stream)
{
    return driver_leave(ENTER(NEEDS_CONTEXT) ?: end_capture(stream, &(CUgraph){NULL}));
}
