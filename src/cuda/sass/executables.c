#include "cuda/sass/executables.h"

#include <stdlib.h>

#include "base/once.h"
#include "cuda/sass/contexts.h"

/* Also for the kernels of graphs that are for the device. The driver is never called under it. */
static struct process_lock guard;
static ARRAY(struct executable *) executables;

static void lock(void)
{
    process_lock(&guard, &executables, sizeof(executables));
}

struct executable *executables_find(CUgraphExec handle)
{
    struct executable *found = NULL;

    lock();
    for (size_t i = 0; !found && i < executables.count; i++)
        if (executables.items[i]->handle == handle)
            found = executables.items[i];
    process_unlock(&guard);
    return found;
}

static void forget(CUgraphExec handle, CUcontext context)
{
    lock();
    for (size_t i = executables.count; i--;) {
        struct executable *executable = executables.items[i];

        if (executable->handle != handle && executable->context != context)
            continue;
        executables.items[i] = executables.items[--executables.count];
        sequence_abandon(executable->sequence);
        graph_kernels_free(&executable->kernels);
        free(executable);
    }
    process_unlock(&guard);
}

void executables_forget(CUcontext ended)
{
    forget(NULL, ended);
}

static void wait_for_launches(const struct executable *executable)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;

    if (!executable->done)
        return;
    cuda.cuThreadExchangeStreamCaptureMode(&mode);
    cuda.cuEventSynchronize(executable->done);
    cuda.cuThreadExchangeStreamCaptureMode(&mode);
}

void executables_drop_sequence(struct executable *executable)
{
    wait_for_launches(executable);
    if (executable->done)
        cuda.cuEventDestroy_v2(executable->done);
    sequence_free(executable->sequence);
    executable->sequence = NULL;
    executable->done = NULL;
}

static void make_sequence(struct executable *executable, CUgraph graph)
{
    const struct graph_kernels *kernels = &executable->kernels;

    if (executable->is_for_device || kernels->has_conditional || kernels->has_memory_nodes ||
        kernels->contexts.count > 1 || cuda.cuCtxPushCurrent_v2(executable->home))
        return;
    if (!cuda.cuEventCreate(&executable->done, CU_EVENT_DISABLE_TIMING))
        executable->sequence = sequence_new(graph);
    cuda.cuCtxPopCurrent_v2(&(CUcontext){NULL});
}

void executables_add(const struct notice *instantiation, struct graph_kernels *kernels)
{
    struct executable *executable = calloc(1, sizeof(*executable));
    bool added;

    forget(instantiation->executable, NULL); /* An earlier one may have ended unseen. */
    if (!executable)
        return;
    *executable =
        (struct executable){instantiation->executable,
                            .is_for_device = instantiation->is_for_device, .kernels = *kernels};
    if (kernels->contexts.count)
        executable->home = kernels->contexts.items[0];
    else
        cuda.cuCtxGetCurrent(&executable->home);
    executable->context =
        contexts_find(executable->home) ? executable->home : instantiation->context;
    make_sequence(executable, instantiation->graph);
    lock();
    added = array_push(&executables, executable);
    process_unlock(&guard);
    if (!added || !executable->sequence)
        executables_drop_sequence(executable);
    if (added)
        *kernels = (struct graph_kernels){0};
    else
        free(executable);
}

static void change_kernels(struct executable *executable, const struct notice *notice)
{
    struct graph_kernels *kernels = &executable->kernels, fresh = {0};

    graph_kernels_add_work(&fresh, &notice->work);
    lock();
    if (!notice->node) {
        set_free(&kernels->names);
        kernels->has_unknown = false;
    }
    kernels->has_unknown |= set_add_all(&kernels->names, &fresh.names) || fresh.has_unknown;
    process_unlock(&guard);
    graph_kernels_free(&fresh);
}

static bool change_sequence(struct executable *executable, const struct notice *notice)
{
    if (notice->event == NOTICE_NODE_SWITCHED)
        return sequence_set_enabled(executable->sequence, notice->node, notice->is_enabled);
    if (notice->work.type == CU_GRAPH_NODE_TYPE_GRAPH)
        wait_for_launches(executable);
    return notice->node ? sequence_set_work(executable->sequence, notice->node, &notice->work)
                        : sequence_update(executable->sequence, notice->work.child);
}

void executables_follow(const struct notice *notice)
{
    struct executable *executable = executables_find(notice->executable);

    if (!executable)
        return;
    if (notice->event == NOTICE_GRAPH_ENDING) {
        executables_drop_sequence(executable);
        forget(notice->executable, NULL);
        return;
    }
    if (notice->event == NOTICE_GRAPH_CHANGED)
        change_kernels(executable, notice);
    if (executable->sequence && !change_sequence(executable, notice))
        executables_drop_sequence(executable);
}

void executables_list_for_device(struct graph_kernels *kernels)
{
    lock();
    for (size_t i = 0; i < executables.count; i++) {
        const struct executable *executable = executables.items[i];

        if (executable->is_for_device)
            kernels->has_unknown |= set_add_all(&kernels->names, &executable->kernels.names) ||
                                    executable->kernels.has_unknown;
    }
    process_unlock(&guard);
}
