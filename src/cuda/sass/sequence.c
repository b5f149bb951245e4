#include "cuda/sass/sequence.h"

#include <stdlib.h>
#include <string.h>

#include "cuda/sass/node_order.h"

struct sequence {
    CUgraph copy; /* Keeps the kernels' arguments, and the user objects. */
    ARRAY(struct step {
        CUgraphNode original; /* Only compared. NULL if unknown. */
        CUgraphNode copy;
        struct node_work work;
        struct sequence *child;
        bool is_disabled;
    })
    steps;
    bool is_chain; /* No other order is possible. */
};

static void release(struct sequence *sequence, bool destroys_copy)
{
    if (!sequence)
        return;
    for (size_t i = 0; i < sequence->steps.count; i++)
        release(sequence->steps.items[i].child, destroys_copy);
    if (sequence->copy && destroys_copy)
        cuda.cuGraphDestroy(sequence->copy);
    free(sequence->steps.items);
    free(sequence);
}

void sequence_free(struct sequence *sequence)
{
    release(sequence, true);
}

void sequence_abandon(struct sequence *sequence)
{
    release(sequence, false);
}

static bool read_step(struct step *step, CUgraph copy)
{
    return !cuda.cuGraphNodeFindInClone(&step->copy, step->original, copy) &&
           !node_work_read(step->copy, &step->work) &&
           (step->work.type != CU_GRAPH_NODE_TYPE_GRAPH ||
            (step->child = sequence_new(step->work.child)));
}

struct sequence *sequence_new(CUgraph graph)
{
    struct sequence *sequence = calloc(1, sizeof(*sequence));
    struct node_list nodes = {0};
    bool good = sequence && node_list_read(graph, &nodes) &&
                node_list_order(graph, &nodes, &sequence->is_chain) &&
                array_reset(&sequence->steps, nodes.count) &&
                !cuda.cuGraphClone(&sequence->copy, graph);

    for (size_t i = 0; good && i < nodes.count; i++) {
        sequence->steps.items[i].original = nodes.items[i];
        good = read_step(&sequence->steps.items[i], sequence->copy);
    }
    free(nodes.items);
    if (!good)
        sequence_free(sequence);
    return good ? sequence : NULL;
}

/* The driver takes some changes of a cluster's size, and silently keeps the old size for others. */
static bool have_same_shape(const struct sequence *a, const struct sequence *b)
{
    bool same = a->steps.count == b->steps.count;

    for (size_t i = 0; same && i < a->steps.count; i++) {
        const struct step *x = &a->steps.items[i], *y = &b->steps.items[i];

        same = x->work.type == y->work.type &&
               !memcmp(&x->work.cluster.clusterDim, &y->work.cluster.clusterDim,
                       sizeof(x->work.cluster.clusterDim)) &&
               (!x->child || have_same_shape(x->child, y->child));
    }
    return same;
}

/* Only in a chain is it certain which new node the driver takes for which old one. */
bool sequence_update(struct sequence *sequence, CUgraph graph)
{
    struct sequence *fresh = sequence_new(graph), old = *sequence;
    bool good = fresh && have_same_shape(sequence, fresh);

    for (size_t i = 0; good && i < old.steps.count; i++) {
        fresh->steps.items[i].original = old.is_chain ? old.steps.items[i].original : NULL;
        fresh->steps.items[i].is_disabled = old.steps.items[i].is_disabled;
        good = old.is_chain || !old.steps.items[i].is_disabled;
    }
    if (good) {
        *sequence = *fresh;
        *fresh = old;
    }
    sequence_free(fresh);
    return good;
}

static struct step *find(const struct sequence *sequence, CUgraphNode node)
{
    for (size_t i = 0; i < sequence->steps.count; i++)
        if (sequence->steps.items[i].original == node)
            return &sequence->steps.items[i];
    return NULL;
}

/* A cluster size may have come from the old function, and not from the node. */
static bool set_kernel(struct step *step, const struct node_work *work)
{
    struct node_work old = step->work;

    return !cuda.cuGraphKernelNodeSetParams_v2(step->copy, &work->kernel) &&
           !node_work_read(step->copy, &step->work) &&
           (!old.cluster.clusterDim.x ||
            (step->work.cluster.clusterDim.x &&
             node_work_function(&old) == node_work_function(&step->work)));
}

bool sequence_set_work(struct sequence *sequence, CUgraphNode node, const struct node_work *work)
{
    struct step *step = find(sequence, node);

    if (!step || step->work.type != work->type)
        return false;
    if (work->type == CU_GRAPH_NODE_TYPE_KERNEL)
        return set_kernel(step, work);
    if (work->type == CU_GRAPH_NODE_TYPE_GRAPH)
        return sequence_update(step->child, work->child);
    step->work = *work;
    return true;
}

bool sequence_set_enabled(struct sequence *sequence, CUgraphNode node, bool is_enabled)
{
    struct step *step = find(sequence, node);

    if (step)
        step->is_disabled = !is_enabled;
    return step;
}

bool sequence_fits(const struct sequence *sequence)
{
    bool fits = true;

    for (size_t i = 0; fits && i < sequence->steps.count; i++) {
        const struct step *step = &sequence->steps.items[i];

        fits = step->child ? sequence_fits(step->child) : node_work_fits(&step->work);
    }
    return fits;
}

CUresult sequence_enqueue(const struct sequence *sequence, CUstream stream, size_t *enqueued)
{
    CUresult result = CUDA_SUCCESS;

    for (size_t i = 0; !result && i < sequence->steps.count; i++) {
        const struct step *step = &sequence->steps.items[i];

        if (step->child)
            result = sequence_enqueue(step->child, stream, enqueued);
        else if (!step->is_disabled && !(result = node_work_enqueue(&step->work, stream)))
            ++*enqueued;
    }
    return result;
}
