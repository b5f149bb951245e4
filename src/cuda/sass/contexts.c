#include "cuda/sass/contexts.h"

#include <errno.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/once.h"
#include "core/hook.h"
#include "core/status.h"
#include "cuda/capture.h"
#include "cuda/context_scope.h"
#include "cuda/idle.h"
#include "cuda/sass/choice.h"
#include "cuda/sass/counts.h"
#include "cuda/sass/graphs.h"
#include "cuda/sass/hazards.h"

#define NAME "machine code"
#define GRAPHS_AND_HAZARDS                                                                         \
    "nothing is counted once a program has both graphs and kernels that share functions, "         \
    "launch others or control graphs, since CUPTI may make those fault; " HAZARD_ADVICE
#define CLUSTERS_IN_GRAPH                                                                          \
    "nothing is counted once a graph has a kernel with clusters, since CUPTI would make that "     \
    "fault; turn the program's graphs off, or " HAZARD_ADVICE
#define UPLOADED_GRAPHS                                                                            \
    "CUPTI misses those that first run in a conditional node, or in a graph that was uploaded or " \
    "is for launch from the device, so they may show too low a count or 0; " HAZARD_ADVICE

/* Records are never freed, but one whose handle is NULL is used again. */
struct counted_context {
    CUcontext handle;
    atomic_int launching;   /* Calls that are under way. */
    atomic_bool held;       /* One thread has the context to itself; launches wait. */
    atomic_bool enabled;    /* Kernels are counted now. */
    atomic_bool settled;    /* That is not to change again. */
    atomic_bool has_counts; /* Something was launched since they were last taken. */
    atomic_uint sharer;     /* Of the hazard that was launched since counting last began, or 0. */
    struct set launched;    /* Those kernels, but for graphs'. Under the lock. */
};

static struct process_lock guard;
static ARRAY(struct counted_context *) contexts;

/* A graph's kernels lose their counters for good if counting is switched off. */
static atomic_bool has_graphs;
static atomic_bool graph_has_clusters;

static struct counted_context *find_locked(CUcontext handle)
{
    for (size_t i = 0; i < contexts.count; i++)
        if (contexts.items[i]->handle == handle)
            return contexts.items[i];
    return NULL;
}

static struct counted_context *find(CUcontext handle)
{
    struct counted_context *found;

    process_lock(&guard, &contexts, sizeof(contexts));
    found = handle ? find_locked(handle) : NULL;
    process_unlock(&guard);
    return found;
}

/* A context may be older than our watch. NULL, after a message, without memory. */
static struct counted_context *find_or_add(CUcontext handle)
{
    struct counted_context *context;

    process_lock(&guard, &contexts, sizeof(contexts));
    context = find_locked(handle);
    if (!context) {
        context = find_locked(NULL);
        if (!context && array_reserve(&contexts, 1) && (context = calloc(1, sizeof(*context))))
            contexts.items[contexts.count++] = context;
        if (context)
            *context = (struct counted_context){.handle = handle};
    }
    process_unlock(&guard);
    if (!context)
        status_skip(NAME, "out of memory");
    return context;
}

static void hold(struct counted_context *context)
{
    uint64_t start = clock_steady_ns();

    while (atomic_exchange(&context->held, true))
        clock_back_off(start);
}

static void report(int error, struct fault *fault)
{
    if (error)
        status_skip(NAME, fault_text(fault, error));
}

/* Why counting must end for good, or NULL. */
static const char *reason_to_stop(void)
{
    if (graph_has_clusters)
        return CLUSTERS_IN_GRAPH;
    /* Hazards need counting to be switched off at times, which graphs rule out. */
    return has_graphs && hazards_exist() ? GRAPHS_AND_HAZARDS : NULL;
}

static void enable(struct counted_context *context)
{
    struct fault fault = {0};
    const char *reason = reason_to_stop();
    int error =
        reason ? fault_set(&fault, ENOTSUP, "%s", reason) : cupti_enable(context->handle, &fault);

    context->sharer = 0;
    context->enabled = !error;
    context->settled = error || has_graphs || !choice_is_narrowed();
    report(error, &fault);
}

static struct set take_launched(struct counted_context *context)
{
    struct set launched;

    process_lock(&guard, &contexts, sizeof(contexts));
    launched = context->launched;
    context->launched = (struct set){0};
    process_unlock(&guard);
    return launched;
}

static void take_counts(struct counted_context *context)
{
    struct set launched = take_launched(context);
    struct fault fault = {0};

    if (atomic_exchange(&context->has_counts, false))
        report(counts_take(context->handle, &launched, &fault), &fault);
    set_free(&launched);
}

static bool wait_for_launches(const struct counted_context *context, uint64_t deadline)
{
    uint64_t start = clock_steady_ns();

    while (context->launching && clock_steady_ns() < deadline)
        clock_back_off(start);
    return !context->launching;
}

/* The context is held. False if it did not fall idle. */
static bool take_counts_when_idle(struct counted_context *context, uint64_t deadline)
{
    struct context_scope scope = {.context = context_scope_pin_owner(context->handle)};
    struct fault fault = {0};
    int error = scope.context ? context_scope_enter(&scope, &fault) : -EBUSY;

    if (!error && (!wait_for_launches(context, deadline) || !capture_prevent(scope.context)))
        error = -EBUSY;
    else if (!error) {
        error = idle_wait(&scope, deadline, false, &fault);
        if (!error)
            take_counts(context);
        capture_allow(scope.context);
    }
    if (scope.context) {
        context_scope_leave(&scope);
        pin_release(&scope.context->pins);
    }
    if (error && error != -EBUSY && atomic_exchange(&context->has_counts, false))
        report(error, &fault);
    return error != -EBUSY;
}

bool contexts_collect(CUcontext handle, uint64_t deadline)
{
    struct counted_context *context = find(handle);
    bool idle;

    if (!context || !context->has_counts)
        return true;
    hold(context);
    idle = take_counts_when_idle(context, deadline);
    context->held = false;
    return idle;
}

/* So that kernels which the filters leave out run at full speed. It is only ever a saving. */
static void disable(struct counted_context *context)
{
    uint64_t deadline = state_wait_deadline();

    if (wait_for_launches(context, deadline) &&
        (!context->has_counts || take_counts_when_idle(context, deadline)) && !has_graphs &&
        !cupti_disable(context->handle, &(struct fault){0}))
        context->enabled = false;
    else
        context->settled = true;
}

/* Undoes CUPTI's patches, however long that takes. The context is held, and no capture is open. */
static void unpatch(struct counted_context *context)
{
    static atomic_bool warned;
    struct fault fault = {0};
    int error;

    wait_for_launches(context, UINT64_MAX);
    if (context->has_counts && !take_counts_when_idle(context, state_wait_deadline())) {
        if (!atomic_exchange(&warned, true))
            log_warning("--sass holds a launch back until the running kernels end; if they wait "
                        "for it, use --instrument");
        take_counts(context);
    }
    error = cupti_disable(context->handle, &fault);
    context->enabled = context->settled = error;
    report(error, &fault);
}

static bool must_switch(const struct counted_context *context, bool wanted)
{
    return !context->settled && context->enabled != wanted;
}

/* The context is held. */
static void switch_counting(struct counted_context *context, bool wanted, struct hazard hazard)
{
    bool conflicts =
        hazard.is_refused || (hazard.sharer && context->sharer && hazard.sharer != context->sharer);
    struct hook_frame frame;
    bool entered = hook_enter(&frame);

    if (context->enabled && (conflicts || reason_to_stop()) && !capture_is_open(NULL))
        unpatch(context);
    if (must_switch(context, wanted))
        (wanted ? enable : disable)(context);
    if (hazard.sharer)
        context->sharer = hazard.sharer;
    if (entered)
        hook_leave(&frame);
}

static void begin_launch(struct counted_context *context, const char *kernel)
{
    struct hazard hazard = hazard_of(kernel);
    bool wanted = has_graphs ||
                  (!hazard.is_refused &&
                   (context->settled || !kernel || choice_wants_kernel(span_of_string(kernel))));

    context->launching++;
    if (context->held || must_switch(context, wanted) || hazards_exist() || reason_to_stop()) {
        context->launching--;
        hold(context);
        switch_counting(context, wanted, hazard);
        context->launching++;
        context->held = false;
    }
    if (context->enabled)
        context->has_counts = true;
}

/* A launch into a capture may never run. */
static void end_launch(struct counted_context *context, const struct cupti_notice *notice)
{
    /* The launch may have been what loaded its cubin. */
    atomic_compare_exchange_strong(&context->sharer, &(unsigned){0},
                                   hazard_of(notice->kernel).sharer);
    if (context->enabled && notice->kernel && !notice->failed && !capture_is_open(NULL) &&
        choice_wants_kernel(span_of_string(notice->kernel))) {
        process_lock(&guard, &contexts, sizeof(contexts));
        set_add(&context->launched, span_of_string(notice->kernel));
        process_unlock(&guard);
    }
    context->launching--;
}

static void on_launch(const struct cupti_notice *notice)
{
    struct counted_context *context;

    if (notice->event == CUPTI_LAUNCH_ENDED) {
        if ((context = *notice->note))
            end_launch(context, notice);
    } else if ((*notice->note = context = notice->context ? find_or_add(notice->context) : NULL)) {
        begin_launch(context, notice->kernel);
    }
}

static void enable_now(struct counted_context *context)
{
    hold(context);
    switch_counting(context, true, (struct hazard){0});
    context->held = false;
}

void contexts_review(bool expects_graph)
{
    struct counted_context *context;

    if (expects_graph)
        has_graphs = true;
    for (size_t i = 0; has_graphs; i++) {
        process_lock(&guard, &contexts, sizeof(contexts));
        context = i < contexts.count ? contexts.items[i] : NULL;
        process_unlock(&guard);
        if (!context)
            return;
        if (context->handle && (!context->settled || (context->enabled && reason_to_stop())))
            enable_now(context);
    }
}

static void on_context_end(struct counted_context *context)
{
    if (context->has_counts)
        status_skip(NAME, "its context ended while it could not be read");
    process_lock(&guard, &contexts, sizeof(contexts));
    context->handle = NULL;
    set_free(&context->launched);
    process_unlock(&guard);
}

static void on_graph(const struct cupti_notice *notice)
{
    struct graph_traits traits =
        notice->graph ? graph_traits_of(notice->graph) : (struct graph_traits){0};

    if (traits.has_clusters) {
        graph_has_clusters = true;
        contexts_review(true);
    }
    if ((notice->uploads || traits.has_conditional) && !reason_to_stop())
        status_skip("some kernels of graphs", UPLOADED_GRAPHS);
}

static void on_resource(const struct cupti_notice *notice)
{
    struct counted_context *context = find(notice->context);

    if (notice->event == CUPTI_CONTEXT_CREATED && (context = find_or_add(notice->context))) {
        enable_now(context);
    } else if (notice->event == CUPTI_CONTEXT_ENDING && context) {
        on_context_end(context);
    } else if (notice->event == CUPTI_MODULE_LOADED) {
        counts_add_cubin(notice->cubin);
    } else if (notice->event == CUPTI_GRAPH_CREATED && !has_graphs) {
        contexts_review(true);
    } else if (notice->event == CUPTI_GRAPH_PREPARING) {
        on_graph(notice);
    }
}

void contexts_listen(const struct cupti_notice *notice)
{
    struct hook_frame frame;
    int saved_errno = errno;

    if (notice->event == CUPTI_LAUNCH_BEGINS || notice->event == CUPTI_LAUNCH_ENDED) {
        on_launch(notice);
    } else if (hook_enter(&frame)) {
        on_resource(notice);
        hook_leave(&frame);
    } else {
        on_resource(notice);
    }
    errno = saved_errno;
}
