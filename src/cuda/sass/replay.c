#include "cuda/sass/replay.h"

#include "cuda/capture.h"
#include "cuda/sass/choice.h"
#include "cuda/sass/contexts.h"
#include "cuda/sass/executables.h"
#include "cuda/sass/hazards.h"

/* One without kernels is wanted too, since to launch it whole would mean switching counting off. */
static bool is_wanted(const struct graph_kernels *kernels)
{
    bool wanted = kernels->has_unknown || !kernels->names.members.count;

    for (size_t i = 0; !wanted && i < kernels->names.members.count; i++)
        wanted = choice_wants_kernel(kernels->names.members.items[i]);
    return wanted;
}

static bool goes_by_node(const struct executable *executable, const struct counted_context *context)
{
    const struct graph_kernels *kernels = &executable->kernels;

    return !contexts_has_failed(context) && is_wanted(kernels) &&
           !hazards_refuse_any(&kernels->names, kernels->has_unknown) &&
           sequence_fits(executable->sequence);
}

static bool is_at_home(const struct executable *executable, CUstream stream)
{
    CUcontext context = NULL;

    return !cuda.cuStreamGetCtx(stream, &context) && context == executable->home;
}

/* Like the driver, this makes each launch wait for the one before, whichever stream that was in. */
static CUresult launch_in_order(cuda_launch_graph_function whole, struct executable *executable,
                                bool by_node, CUstream stream)
{
    CUresult result = cuda.cuStreamWaitEvent(stream, executable->done, 0);
    size_t enqueued = 0;

    if (!result && by_node)
        result = sequence_enqueue(executable->sequence, stream, &enqueued);
    if (!by_node || (result && !enqueued))
        result = whole(executable->handle, stream);
    cuda.cuEventRecord(executable->done, stream);
    return result;
}

CUresult replay_graph(cuda_launch_graph_function whole, CUgraphExec handle, CUstream stream)
{
    struct executable *executable = executables_find(handle);
    struct counted_context *context = executable ? contexts_find(executable->context) : NULL;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    CUresult result;

    if (!context || capture_takes(stream))
        return whole(handle, stream);
    if (executable->sequence && !is_at_home(executable, stream))
        executables_drop_sequence(executable);
    cuda.cuThreadExchangeStreamCaptureMode(&mode);
    contexts_begin_graph(context);
    if (executable->sequence && !cuda.cuCtxPushCurrent_v2(executable->home)) {
        result = launch_in_order(whole, executable, goes_by_node(executable, context), stream);
        cuda.cuCtxPopCurrent_v2(&(CUcontext){NULL});
    } else {
        result = whole(handle, stream);
    }
    contexts_end_graph(context);
    cuda.cuThreadExchangeStreamCaptureMode(&mode);
    return result;
}
