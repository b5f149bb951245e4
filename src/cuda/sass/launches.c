#include "cuda/sass/launches.h"

#include <stdlib.h>

#include "base/sort.h"
#include "core/status.h"
#include "cuda/capture.h"
#include "cuda/sass/choice.h"
#include "cuda/sass/contexts.h"
#include "cuda/sass/counts.h"
#include "cuda/sass/executables.h"
#include "cuda/sass/hazards.h"

#define LOSS "some launches"
#define BESIDE_CAPTURE "CUPTI cannot count while another stream is being captured; " HAZARD_ADVICE
#define GRAPH_THAT(trait) "--sass cannot count a graph that " trait "; " HAZARD_ADVICE
#define FOR_DEVICE GRAPH_THAT("is for launch from the device")

/* A driver call that is under way. */
struct launch_call {
    struct launch_needs needs;
    enum launch_outcome outcome;
    const struct executable *executable; /* That is launched whole, if it is known. */
    struct graph_kernels instantiated;
    ARRAY(struct counted_context *) contexts;
    CUstreamCaptureMode capture_mode;
};

static _Thread_local struct launch_call *current __attribute__((tls_model("initial-exec")));

static bool is_wanted(const char *kernel)
{
    return !kernel || choice_wants_kernel(span_of_string(kernel));
}

/* So that all threads take contexts in one order. */
static int by_address(const void *left, const void *right)
{
    ORDER_BY(*(const uintptr_t *)left, *(const uintptr_t *)right);
    return 0;
}

/* Finds the current context, and those of a graph's kernels. False without memory. */
static bool find_contexts(struct launch_call *call, CUcontext own,
                          const struct graph_kernels *graph)
{
    struct counted_context *context = contexts_find_or_add(own);
    bool fits = context && array_push(&call->contexts, context);

    for (size_t i = 0; fits && graph && i < graph->contexts.count; i++)
        if (graph->contexts.items[i] != own && (context = contexts_find(graph->contexts.items[i])))
            fits = array_push(&call->contexts, context);
    array_sort(&call->contexts, by_address);
    return fits;
}

static bool describe(struct launch_call *call, const struct notice *notice)
{
    struct hazard hazard = hazard_of(notice->kernel);

    call->needs.is_refused = true;
    if (notice->event == NOTICE_INSTANTIATION_BEGINS) {
        graph_kernels_read(&call->instantiated, notice->graph);
        return find_contexts(call, notice->context, &call->instantiated);
    }
    if (notice->executable)
        call->executable = executables_find(notice->executable);
    else
        call->needs =
            (struct launch_needs){is_wanted(notice->kernel), hazard.is_refused, hazard.sharer};
    return find_contexts(call, notice->context,
                         call->executable ? &call->executable->kernels : NULL);
}

static void free_call(struct launch_call *call)
{
    if (call) {
        graph_kernels_free(&call->instantiated);
        free(call->contexts.items);
    }
    free(call);
}

void launches_begin(const struct notice *notice)
{
    struct launch_call *call;

    if (!notice->context ||
        (notice->event == NOTICE_LAUNCH_BEGINS && capture_takes(notice->stream)))
        return;
    call = calloc(1, sizeof(*call));
    if (!call || !describe(call, notice)) {
        status_skip(LOSS, "out of memory");
        free_call(call);
        return;
    }
    /* What CUPTI does in the call must not count as unsafe for a capture in another context. */
    call->capture_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    cuda.cuThreadExchangeStreamCaptureMode(&call->capture_mode);
    for (size_t i = 0; i < call->contexts.count; i++)
        call->outcome = contexts_begin_launch(call->contexts.items[i], call->needs);
    current = call;
}

/* `kernel` is NULL if unknown; `reason`, if it has been given already. */
static void note_uncounted(const char *kernel, const char *reason)
{
    if (hazard_of(kernel).is_refused || !is_wanted(kernel))
        return;
    if (kernel)
        counts_note_uncounted(kernel);
    if (reason)
        status_skip(LOSS, reason);
}

static void note_all_uncounted(const struct graph_kernels *kernels, const char *reason)
{
    for (size_t i = 0; i < kernels->names.members.count; i++)
        note_uncounted(set_string(&kernels->names, i), reason);
    if (kernels->has_unknown)
        note_uncounted(NULL, reason);
}

/* A kernel has run that may launch graphs. */
static void note_graphs_for_device(void)
{
    struct graph_kernels kernels = {0};

    executables_list_for_device(&kernels);
    note_all_uncounted(&kernels, FOR_DEVICE);
    graph_kernels_free(&kernels);
}

static const char *obstacle_in(const struct executable *executable, bool has_refused_kernel)
{
    if (executable->is_for_device)
        return FOR_DEVICE;
    if (executable->kernels.has_conditional)
        return GRAPH_THAT("has a conditional node");
    if (executable->kernels.has_memory_nodes)
        return GRAPH_THAT("allocates or frees memory");
    if (executable->kernels.contexts.count > 1)
        return GRAPH_THAT("spans several contexts");
    return has_refused_kernel ? GRAPH_THAT("has a kernel which launches kernels or controls graphs")
                              : GRAPH_THAT("it cannot run node by node");
}

static void note_graph(const struct launch_call *call)
{
    static const struct executable unknown = {.kernels.has_unknown = true};
    const struct executable *executable = call->executable ? call->executable : &unknown;
    const struct graph_kernels *kernels = &executable->kernels;
    bool has_refused_kernel = hazards_refuse_any(&kernels->names, kernels->has_unknown);

    note_all_uncounted(kernels, contexts_has_failed(call->contexts.items[0])
                                    ? NULL
                                    : obstacle_in(executable, has_refused_kernel));
    if (has_refused_kernel)
        note_graphs_for_device();
}

static void note_kernel(const struct launch_call *call, const char *kernel)
{
    if (call->outcome != LAUNCH_COUNTED)
        note_uncounted(kernel, call->outcome == LAUNCH_BESIDE_CAPTURE ? BESIDE_CAPTURE : NULL);
    else if (kernel)
        contexts_note_kernel(call->contexts.items[0], kernel, call->needs.is_wanted);
    if (call->needs.is_refused)
        note_graphs_for_device();
}

static void note_success(struct launch_call *call, const struct notice *notice)
{
    if (notice->event == NOTICE_INSTANTIATION_ENDED)
        executables_add(notice, &call->instantiated);
    else if (notice->executable)
        note_graph(call);
    else
        note_kernel(call, notice->kernel);
}

void launches_end(const struct notice *notice)
{
    struct launch_call *call = current;

    if (!call)
        return;
    current = NULL;
    if (!notice->failed)
        note_success(call, notice);
    for (size_t i = 0; i < call->contexts.count; i++)
        contexts_end_launch(call->contexts.items[i]);
    cuda.cuThreadExchangeStreamCaptureMode(&call->capture_mode);
    free_call(call);
}
