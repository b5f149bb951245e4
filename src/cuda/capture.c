#include "cuda/capture.h"

#include "base/clock.h"
#include "base/once.h"
#include "cuda/context_scope.h"

struct capture {
    const struct context *context; /* Only compared. NULL if unknown, which stands for all. */
    CUstream stream;               /* NULL for the default stream of `thread`. */
    pthread_t thread;
};

static struct process_lock guard;
static struct {
    ARRAY(struct capture) listed;
    size_t unlisted; /* For want of memory. */
} captures;

static void (*_Atomic watcher)(const struct context *context);

void capture_watch(void (*watch)(const struct context *context))
{
    watcher = watch;
}

static void lock(void)
{
    process_lock(&guard, &captures, sizeof(captures));
}

bool capture_is_open(const struct context *context)
{
    bool open;

    lock();
    open = captures.unlisted > 0;
    for (size_t i = 0; i < captures.listed.count; i++)
        open |= !context || !captures.listed.items[i].context ||
                captures.listed.items[i].context == context;
    process_unlock(&guard);
    return open;
}

bool capture_takes(CUstream stream)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;

    return capture_is_open(NULL) &&
           (cuda.cuStreamIsCapturing(stream, &status) || status != CU_STREAM_CAPTURE_STATUS_NONE);
}

bool capture_is_of_this_thread(void)
{
    bool found = false;

    lock();
    for (size_t i = 0; i < captures.listed.count; i++)
        found |= pthread_equal(captures.listed.items[i].thread, pthread_self()) != 0;
    process_unlock(&guard);
    return found;
}

bool capture_prevent(struct context *context)
{
    context->capture_preventers++;
    if (!capture_is_open(context))
        return true;
    capture_allow(context);
    return false;
}

void capture_allow(struct context *context)
{
    context->capture_preventers--;
}

void capture_forget(const struct context *context)
{
    lock();
    for (size_t i = captures.listed.count; i-- > 0;)
        if (captures.listed.items[i].context == context)
            captures.listed.items[i] = captures.listed.items[--captures.listed.count];
    process_unlock(&guard);
}

static struct context *pin_context_of(CUstream stream)
{
    CUcontext handle = NULL;

    return cuda.cuStreamGetCtx(stream, &handle) ? NULL : context_scope_pin_owner(handle);
}

static struct capture describe(CUstream stream, const struct context *context)
{
    bool is_default = stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;

    return (struct capture){context, is_default ? NULL : stream, pthread_self()};
}

/* A capture is listed before the driver sees it begin, so that no wait slips in between. */
static struct capture list_capture(CUstream stream)
{
    struct context *context = pin_context_of(stream);
    struct capture capture = describe(stream, context);
    uint64_t start = clock_steady_ns();

    lock();
    captures.unlisted += !array_push(&captures.listed, capture);
    process_unlock(&guard);
    while (context && context->capture_preventers)
        clock_back_off(start);
    if (watcher)
        watcher(context);
    if (context)
        pin_release(&context->pins);
    return capture;
}

static bool is_same(struct capture one, struct capture other)
{
    return one.stream == other.stream &&
           (one.stream || (pthread_equal(one.thread, other.thread) &&
                           (!one.context || !other.context || one.context == other.context)));
}

/* `was_open`: the stream is known to have been capturing. */
static void unlist(struct capture capture, bool was_open)
{
    size_t at = 0;

    lock();
    while (at < captures.listed.count && !is_same(captures.listed.items[at], capture))
        at++;
    if (at < captures.listed.count)
        captures.listed.items[at] = captures.listed.items[--captures.listed.count];
    else if (was_open && captures.unlisted)
        captures.unlisted--;
    process_unlock(&guard);
}

static CUresult note_begin(struct capture capture, CUresult result)
{
    if (result)
        unlist(capture, true);
    return result;
}

static CUresult note_end(CUstream stream, CUresult result)
{
    struct context *context;

    if (result && result != CUDA_ERROR_STREAM_CAPTURE_INVALIDATED &&
        result != CUDA_ERROR_STREAM_CAPTURE_UNJOINED)
        return result;
    context = describe(stream, NULL).stream ? NULL : pin_context_of(stream);
    unlist(describe(stream, context), true);
    if (context)
        pin_release(&context->pins);
    return result;
}

CUresult cuda_on_capture_begin(struct call call, CUstream stream, CUstreamCaptureMode mode)
{
    struct capture capture = list_capture(stream);

    return note_begin(capture, CUDA_REAL(call, capture_begin)(stream, mode));
}

CUresult cuda_on_capture_begin_graph(struct call call, CUstream stream, CUgraph graph,
                                     const void *nodes, const void *edges, size_t count,
                                     CUstreamCaptureMode mode)
{
    struct capture capture = list_capture(stream);

    return note_begin(
        capture, CUDA_REAL(call, capture_begin_graph)(stream, graph, nodes, edges, count, mode));
}

CUresult cuda_on_capture_begin_cig(struct call call, CUstream stream, void *parameters)
{
    struct capture capture = list_capture(stream);

    return note_begin(capture, CUDA_REAL(call, capture_begin_cig)(stream, parameters));
}

CUresult cuda_on_capture_end(struct call call, CUstream stream, CUgraph *graph)
{
    return note_end(stream, CUDA_REAL(call, capture_end)(stream, graph));
}

CUresult cuda_on_capture_end_cig(struct call call, CUstream stream)
{
    return note_end(stream, CUDA_REAL(call, capture_end_cig)(stream));
}

/* Its capture can never be ended now. Afterwards the handle might be another stream's. */
CUresult cuda_on_stream_destroy(struct call call, CUstream stream)
{
    if (describe(stream, NULL).stream)
        unlist(describe(stream, NULL), false);
    return CUDA_REAL(call, stream_destroy)(stream);
}
