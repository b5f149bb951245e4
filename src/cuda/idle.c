#include "cuda/idle.h"

#include <errno.h>

#include "base/clock.h"
#include "core/status.h"
#include "cuda/capture.h"

/* Even an idle device takes a moment to say so. */
#define SHORTEST_WAIT_NS (NS_PER_SECOND / 100)

#define STILL_CAPTURING                                                                            \
    "a graph capture was still open, so running kernels could not be waited for and the counts "   \
    "may be incomplete"

void idle_note_capturing(void)
{
    status_note_partial(STILL_CAPTURING);
}

/* The driver refuses to wait for a context in which a stream is capturing, but still copies. */
static int check_wait(CUresult result, struct fault *fault)
{
    if (result != CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED &&
        result != CUDA_ERROR_STREAM_CAPTURE_INVALIDATED)
        return cuda_check(result, "wait for its kernels", fault);
    idle_note_capturing();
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

int idle_wait(const struct context_scope *scope, uint64_t deadline, bool spare_captures,
              struct fault *fault)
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
