#include "cuda/collect.h"

#include <errno.h>

#include "base/clock.h"
#include "base/thread.h"
#include "core/exit.h"
#include "core/hook.h"
#include "core/status.h"
#include "cuda/capture.h"
#include "cuda/idle.h"
#include "cuda/rescue_memory.h"
#include "cuda/sass/contexts.h"

/* How long reading may take while kernels hold the devices: in all, and at least for each. */
#define BUSY_READ_NS (5 * NS_PER_SECOND)
#define SHORTEST_BUSY_READ_NS NS_PER_SECOND

/* How long a snapshot of machine code may hold launches back, for running kernels to end. */
#define LAUNCH_HOLD_NS NS_PER_SECOND

#define STILL_RUNNING                                                                              \
    "a kernel was still running when its counters were read, so they are incomplete; "             \
    "synchronise first, or raise GPUPROF_WAIT"

static atomic_bool collected_at_exit;

struct collection {
    enum read_mode mode;
    uint64_t deadline;
    bool whole; /* Not one module alone, so the areas too. */
    struct selection selection;
};

static bool wants(const struct collection *collection, struct module *module,
                  struct context *context)
{
    return module_can_be_in(context, module) &&
           (collection->mode != READ_SNAPSHOT || !survey_has_counters(&module->survey) ||
            registry_residency(module, context) != RESIDENCY_UNKNOWN);
}

static bool has_work(const struct collection *collection, struct context *context)
{
    for (size_t i = 0; i < collection->selection.modules.count; i++)
        if (wants(collection, collection->selection.modules.items[i], context))
            return true;
    return collection->whole && rescue_memory_exists(context->device);
}

static void note_unread(void)
{
    if (!collected_at_exit)
        status_note_unread();
}

static void report(struct module *module, struct context *context, int error, struct fault *fault)
{
    /* A library need not be in every context, and a runtime may end its own after our last read. */
    bool is_absent =
        error == -ENODEV && !module->context && (!context->was_running || collected_at_exit);

    if (error == -ESHUTDOWN && collected_at_exit)
        return;
    if (registry_residency(module, context) == RESIDENCY_RESCUED)
        status_note_unread();
    else if (!is_absent)
        status_skip(buffer_string(&module->name), fault_text(fault, error));
}

/* Machine code cannot be read while it runs. False if the caller is to try again later. */
static bool read_machine_code(const struct collection *collection,
                              const struct context_scope *scope)
{
    bool waits = collection->mode == READ_IF_IDLE || collection->mode == READ_LAST;

    if (contexts_collect(scope->handle,
                         waits ? collection->deadline : clock_steady_ns() + LAUNCH_HOLD_NS))
        return true;
    if (collection->mode == READ_NOW)
        note_unread();
    return !waits;
}

/* False if kernels were running at the deadline, in which case nothing was read. */
static bool read_context(const struct collection *collection, struct context *context)
{
    struct context_scope scope = {.context = context};
    struct device device = context_scope_device(&scope);
    struct fault fault = {0};
    int error = context_scope_enter(&scope, &fault);

    if (!error && (collection->mode == READ_IF_IDLE || collection->mode == READ_LAST))
        error = idle_wait(&scope, collection->deadline,
                          collection->mode == READ_IF_IDLE && !state_exiting(), &fault);
    if (!error && !read_machine_code(collection, &scope))
        error = -EBUSY;
    for (size_t i = 0; error != -EBUSY && i < collection->selection.modules.count; i++) {
        struct module *module = collection->selection.modules.items[i];
        struct instance *instance;

        scope.module = module;
        if (!wants(collection, module, context))
            continue;
        if (error)
            report(module, context, error, &fault);
        else if (survey_has_counters(&module->survey) &&
                 (instance = registry_instance(module, context)))
            instance_read(instance, &device);
    }
    if (error ? error != -EBUSY && error != -ENODEV
              : collection->whole && !rescue_memory_read(&scope))
        note_unread();
    context_scope_leave(&scope);
    return error != -EBUSY;
}

static void select_or_report(struct selection *selection, struct module *module,
                             struct context *context)
{
    int error = registry_select(selection, module, context);

    if (error && !(error == -ESHUTDOWN && collected_at_exit)) {
        status_skip("CUDA code", error == -ENOMEM ? "out of memory" : "cannot list the devices");
        status_note_unread();
    }
}

static bool read_selection(struct module *module, struct context *context, enum read_mode mode)
{
    struct collection collection = {mode, state_wait_deadline(), .whole = !module};
    bool idle = true;

    select_or_report(&collection.selection, module, context);
    for (size_t i = 0; i < collection.selection.contexts.count; i++)
        if (has_work(&collection, collection.selection.contexts.items[i]))
            idle &= read_context(&collection, collection.selection.contexts.items[i]);
    registry_release(&collection.selection);
    return idle;
}

bool collect_counts(struct module *module, struct context *context, enum read_mode mode)
{
    if (read_selection(module, context, mode))
        return true;
    if (mode == READ_IF_IDLE)
        return false;
    status_note_partial(STILL_RUNNING);
    return read_selection(module, context, READ_NOW);
}

static void end_busy_read(struct context *context)
{
    context->read_deadline = 0;
    pin_release(&context->pins);
}

static void *read_busy(void *context)
{
    struct hook_frame frame;

    if (hook_enter(&frame)) {
        read_selection(NULL, context, READ_NOW);
        hook_leave(&frame);
    }
    end_busy_read(context);
    return NULL;
}

/*
 * Asking for the counters of a library that a context has not used yet loads it there, and that
 * waits for running kernels. A hung kernel must not keep the process from ending.
 */
static void read_or_give_up(struct context *context, uint64_t deadline)
{
    uint64_t now = clock_steady_ns();
    int error = -ETIMEDOUT;

    if (deadline < now + SHORTEST_BUSY_READ_NS)
        deadline = now + SHORTEST_BUSY_READ_NS;
    if (!context->read_deadline) {
        if (!pin_acquire(&context->pins))
            return; /* Its teardown has read it. */
        context->read_deadline = deadline;
        error = thread_run_with_timeout(read_busy, context, deadline - now);
        if (error && error != -ETIMEDOUT)
            end_busy_read(context);
    }
    if (error)
        status_skip("the CUDA code not yet read",
                    error == -ETIMEDOUT ? "the driver blocks until the kernel ends; --interval or "
                                          "--rescue would keep its counts"
                                        : "cannot start a thread");
}

static void read_all_or_give_up(void)
{
    uint64_t deadline = clock_steady_ns() + BUSY_READ_NS;
    struct selection selection = {0};

    select_or_report(&selection, NULL, NULL);
    for (size_t i = 0; i < selection.contexts.count; i++)
        read_or_give_up(selection.contexts.items[i], deadline);
    registry_release(&selection);
}

static void collect_all(bool wait)
{
    static atomic_bool hung;

    if (!wait) {
        collect_counts(NULL, NULL, READ_SNAPSHOT);
    } else if (!hung && !collect_counts(NULL, NULL, READ_IF_IDLE)) {
        hung = state_exiting();
        if (capture_is_open(NULL))
            idle_note_capturing();
        else
            status_note_partial(STILL_RUNNING);
        read_all_or_give_up();
    }
    if (state_exiting())
        collected_at_exit = true;
}

void collect_watch_exit(void)
{
    static struct backend backend = {.collect = collect_all, .shares_counts = true};

    exit_watch(&backend);
}
