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
#include "cuda/sass/counts.h"
#include "cuda/sass/hazards.h"

#define NAME "machine code"

/* How long a launch waits for the captures of other threads to end, so that it can be counted. */
#define CAPTURE_WAIT_NS NS_PER_SECOND

/* Records are never freed, but one whose handle is NULL is used again. */
struct counted_context {
    CUcontext handle;
    atomic_int launching;   /* Calls that are under way. */
    atomic_bool held;       /* One thread has the context to itself; launches wait. */
    atomic_bool in_graph;   /* A thread is launching one. */
    atomic_bool is_on;      /* Kernels are counted now. */
    atomic_bool has_failed; /* So it is not switched on again. */
    atomic_bool stays_on;   /* Switching off to save time did not work. */
    atomic_bool has_counts; /* Something was launched since they were last taken. */
    atomic_uint sharer;     /* The one that was launched since counting last began, or 0. */
    atomic_bool has_waited; /* In vain, for the last capture that began. */
    struct set launched;    /* The kernels of which counts are expected. Under the lock. */
};

static struct process_lock guard;
static ARRAY(struct counted_context *) contexts;

static void lock(void)
{
    process_lock(&guard, &contexts, sizeof(contexts));
}

static struct counted_context *find_locked(CUcontext handle)
{
    for (size_t i = 0; i < contexts.count; i++)
        if (contexts.items[i]->handle == handle)
            return contexts.items[i];
    return NULL;
}

struct counted_context *contexts_find(CUcontext handle)
{
    struct counted_context *found;

    lock();
    found = handle ? find_locked(handle) : NULL;
    process_unlock(&guard);
    return found;
}

/* A context may be older than our watch. */
struct counted_context *contexts_find_or_add(CUcontext handle)
{
    struct counted_context *context;

    lock();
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

static void acquire(atomic_bool *flag)
{
    uint64_t start = clock_steady_ns();

    while (atomic_exchange(flag, true))
        clock_back_off(start);
}

static void hold(struct counted_context *context)
{
    acquire(&context->held);
}

void contexts_begin_graph(struct counted_context *context)
{
    acquire(&context->in_graph);
}

void contexts_end_graph(struct counted_context *context)
{
    context->in_graph = false;
}

bool contexts_has_failed(const struct counted_context *context)
{
    return context->has_failed;
}

static void report(int error, struct fault *fault)
{
    if (error)
        status_skip(NAME, fault_text(fault, error));
}

static struct set take_launched(struct counted_context *context)
{
    struct set launched;

    lock();
    launched = context->launched;
    context->launched = (struct set){0};
    process_unlock(&guard);
    return launched;
}

/* False if there were none. */
static bool give_up_counts(struct counted_context *context)
{
    struct set launched = take_launched(context);

    for (size_t i = 0; i < launched.members.count; i++)
        counts_note_uncounted(set_string(&launched, i));
    counts_update_totals();
    set_free(&launched);
    return atomic_exchange(&context->has_counts, false);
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

/* The context is held and counts, so no capture is open in it. False if it did not fall idle. */
static bool take_counts_when_idle(struct counted_context *context, uint64_t deadline)
{
    struct context_scope scope = {.context = context_scope_pin_owner(context->handle)};
    struct fault fault = {0};
    int error = scope.context ? context_scope_enter(&scope, &fault) : -EBUSY;

    if (!error)
        error = wait_for_launches(context, deadline) ? idle_wait(&scope, deadline, false, &fault)
                                                     : -EBUSY;
    if (!error)
        take_counts(context);
    if (scope.context) {
        context_scope_leave(&scope);
        pin_release(&scope.context->pins);
    }
    if (error && error != -EBUSY && give_up_counts(context))
        report(error, &fault);
    return error != -EBUSY;
}

bool contexts_collect(CUcontext handle, uint64_t deadline)
{
    struct counted_context *context = contexts_find(handle);
    bool idle = true;

    if (context && context->has_counts) {
        hold(context);
        idle = !context->has_counts || take_counts_when_idle(context, deadline);
        context->held = false;
    }
    if (context)
        counts_update_totals();
    return idle;
}

/* The context is held, and no launch is under way. */
static void switch_on(struct counted_context *context)
{
    struct fault fault = {0};
    int error = cupti_enable(context->handle, &fault);

    context->sharer = 0;
    context->is_on = !error;
    context->has_failed = error;
    report(error, &fault);
}

/* The context is held, and its counts have been taken. */
static void switch_off(struct counted_context *context)
{
    struct fault fault = {0};
    int error = cupti_disable(context->handle, &fault);

    context->is_on = false;
    context->has_failed = error;
    report(error, &fault);
}

/* So that kernels which the filters leave out run at full speed. It is only ever a saving. */
static void switch_off_if_idle(struct counted_context *context)
{
    if (take_counts_when_idle(context, state_wait_deadline()))
        switch_off(context);
    else
        context->stays_on = true;
}

/* Undoes CUPTI's patches, however long that takes. */
static void switch_off_when_idle(struct counted_context *context)
{
    static atomic_bool warned;

    wait_for_launches(context, UINT64_MAX);
    if (!take_counts_when_idle(context, state_wait_deadline())) {
        if (!atomic_exchange(&warned, true))
            log_warning("--sass holds a launch or a capture back until the running kernels end; if "
                        "they wait for it, use --instrument");
        take_counts(context);
    }
    switch_off(context);
}

/* The record that captures are listed by, only to be compared. NULL if it is unknown. */
static const struct context *owner_of(const struct counted_context *context)
{
    struct context *owner = context_scope_pin_owner(context->handle);

    if (owner)
        pin_release(&owner->pins);
    return owner;
}

static bool is_capturing(const struct counted_context *context)
{
    return capture_is_open(NULL) && capture_is_open(owner_of(context));
}

void contexts_pause(const struct context *owner)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    struct counted_context *context;

    cuda.cuThreadExchangeStreamCaptureMode(&mode);
    for (size_t i = 0;; i++) {
        lock();
        context = i < contexts.count ? contexts.items[i] : NULL;
        process_unlock(&guard);
        if (!context)
            break;
        if (!context->handle || (owner && owner_of(context) != owner))
            continue;
        hold(context);
        if (context->is_on)
            switch_off_when_idle(context);
        context->has_waited = false;
        context->held = false;
    }
    cuda.cuThreadExchangeStreamCaptureMode(&mode);
}

/* Whether the launch would go wrong with the present patches. */
static bool conflicts(const struct counted_context *context, struct launch_needs needs)
{
    return context->is_on && (needs.is_refused ||
                              (needs.sharer && context->sharer && needs.sharer != context->sharer));
}

static bool must_switch_on(const struct counted_context *context, struct launch_needs needs)
{
    return !context->is_on && !context->has_failed && needs.is_wanted && !needs.is_refused;
}

static bool may_save_time(const struct counted_context *context, struct launch_needs needs)
{
    return context->is_on && !needs.is_wanted && !context->stays_on;
}

static bool is_ready(const struct counted_context *context, struct launch_needs needs)
{
    return !must_switch_on(context, needs) && !may_save_time(context, needs) &&
           !conflicts(context, needs) && (!needs.sharer || needs.sharer == context->sharer);
}

/* Holds the context. True if a capture is open in it all the same. */
static bool hold_after_captures(struct counted_context *context, struct launch_needs needs)
{
    uint64_t start = clock_steady_ns();

    for (hold(context); must_switch_on(context, needs) && is_capturing(context); hold(context)) {
        if (context->has_waited || capture_is_of_this_thread())
            return true;
        context->has_waited = clock_steady_ns() - start > CAPTURE_WAIT_NS;
        context->held = false;
        clock_back_off(start);
    }
    return false;
}

/* The context is held, and no capture is open in it unless it is to stay off. */
static void switch_for(struct counted_context *context, struct launch_needs needs)
{
    if (conflicts(context, needs))
        switch_off_when_idle(context);
    if (may_save_time(context, needs))
        switch_off_if_idle(context);
    if (must_switch_on(context, needs)) {
        wait_for_launches(context, UINT64_MAX);
        switch_on(context);
    }
    if (needs.sharer)
        context->sharer = needs.sharer;
}

enum launch_outcome contexts_begin_launch(struct counted_context *context,
                                          struct launch_needs needs)
{
    bool is_beside_capture = false;

    context->launching++;
    if (context->held || !is_ready(context, needs)) {
        struct hook_frame frame;
        bool entered = hook_enter(&frame);

        context->launching--;
        is_beside_capture = hold_after_captures(context, needs);
        if (!is_beside_capture)
            switch_for(context, needs);
        context->launching++;
        context->held = false;
        if (entered)
            hook_leave(&frame);
    }
    if (context->is_on) {
        context->has_counts = true;
        return LAUNCH_COUNTED;
    }
    return is_beside_capture ? LAUNCH_BESIDE_CAPTURE : LAUNCH_NOT_COUNTED;
}

void contexts_note_kernel(struct counted_context *context, const char *name, bool expects_counts)
{
    /* The launch may have been what loaded its cubin. */
    atomic_compare_exchange_strong(&context->sharer, &(unsigned){0}, hazard_of(name).sharer);
    if (!expects_counts)
        return;
    lock();
    set_add(&context->launched, span_of_string(name));
    process_unlock(&guard);
}

void contexts_end_launch(struct counted_context *context)
{
    context->launching--;
}

/* Switching on at once reports a missing permission before the program does any work. */
void contexts_note_created(CUcontext handle)
{
    struct counted_context *context = contexts_find_or_add(handle);

    if (!context)
        return;
    hold(context);
    if (!context->is_on && !context->has_failed)
        switch_on(context);
    context->held = false;
}

void contexts_note_ending(CUcontext handle)
{
    struct counted_context *context = contexts_find(handle);

    if (!context)
        return;
    if (give_up_counts(context))
        status_skip(NAME, "its context ended while it could not be read");
    lock();
    context->handle = NULL;
    process_unlock(&guard);
}
