#include "cuda/capture.h"

#include "base/clock.h"

static atomic_int captures, preventers;

/* A capture is counted before the driver sees it begin, so that no wait slips in between. */
static void count_captures(int change)
{
    uint64_t start = clock_steady_ns();

    if (change > 0 || captures > 0)
        captures += change;
    while (change > 0 && preventers)
        clock_back_off(start);
}

bool capture_is_open(void)
{
    return captures > 0;
}

bool capture_prevent(void)
{
    preventers++;
    if (!capture_is_open())
        return true;
    capture_allow();
    return false;
}

void capture_allow(void)
{
    preventers--;
}

static CUresult note_capture(CUresult result)
{
    if (result)
        count_captures(-1);
    return result;
}

CUresult cuda_on_capture_begin(struct call call, CUstream stream, CUstreamCaptureMode mode)
{
    count_captures(1);
    return note_capture(CUDA_REAL(call, capture_begin)(stream, mode));
}

CUresult cuda_on_capture_begin_graph(struct call call, CUstream stream, CUgraph graph,
                                     const void *nodes, const void *edges, size_t count,
                                     CUstreamCaptureMode mode)
{
    count_captures(1);
    return note_capture(
        CUDA_REAL(call, capture_begin_graph)(stream, graph, nodes, edges, count, mode));
}

CUresult cuda_on_capture_end(struct call call, CUstream stream, CUgraph *graph)
{
    CUresult result = CUDA_REAL(call, capture_end)(stream, graph);

    if (!result || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
        result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED)
        count_captures(-1);
    return result;
}
