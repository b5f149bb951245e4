/*
 * probes_derive() of probe.h. What flows into a point flows out of it, so the arcs of a spanning
 * tree follow from the others (Knuth and Stevenson, 1973). Only some arcs are wanted here, which
 * adds a step before: a cycle of unwanted arcs can carry any flow without changing a wanted count,
 * so it is shrunk to a point. The arcs left are exactly those that the wanted ones determine, and
 * the tree takes the dearest of them.
 */
#include <errno.h>
#include <float.h>
#include <stdlib.h>

#include "ptx/groups.h"
#include "ptx/probe.h"

/* Each block has a point at its start and one at its end; the last point is the outside. */
struct point {
    uint32_t degree, arcs; /* In the forest being peeled: how many, and the XOR of their numbers. */
    uint32_t up, depth;    /* The arc towards the root, and the distance to it. */
    struct term excess;    /* What the probes bring in, less what they take out. */
    bool owns_excess;
};

struct candidate {
    float cost;
    uint32_t arc;
};

struct deriver {
    struct probes *probes;
    const struct flow *flow;
    struct plan *plan;
    bool free_entry;
    uint32_t point_count, peeled;
    struct point *points;
    uint32_t *shrunk, *joined; /* Groups of points. */
    uint32_t *order;           /* Points, each before the one above it. */
    struct candidate *candidates;
};

static uint32_t tail_of(struct deriver *deriver, uint32_t number)
{
    const struct arc *arc = &deriver->flow->arcs.items[number];

    return group_of(deriver->shrunk, 2 * arc->from + (arc->kind > ARC_ENTRY));
}

static uint32_t head_of(struct deriver *deriver, uint32_t number)
{
    const struct arc *arc = &deriver->flow->arcs.items[number];

    return group_of(deriver->shrunk, 2 * arc->to + (arc->kind == ARC_BLOCK));
}

/* The other end of the arc above `point`. */
static uint32_t above(struct deriver *deriver, uint32_t point)
{
    uint32_t arc = deriver->points[point].up;

    return tail_of(deriver, arc) ^ head_of(deriver, arc) ^ point;
}

static void start_forest(struct deriver *deriver)
{
    for (uint32_t point = 0; point < deriver->point_count; point++) {
        deriver->points[point] = (struct point){0};
        deriver->joined[point] = point;
    }
}

/* False if the arc would close a cycle. */
static bool join(struct deriver *deriver, uint32_t arc)
{
    uint32_t ends[] = {tail_of(deriver, arc), head_of(deriver, arc)};
    uint32_t a = group_of(deriver->joined, ends[0]), b = group_of(deriver->joined, ends[1]);

    if (a == b)
        return false;
    deriver->joined[a] = b;
    for (int i = 0; i < 2; i++) {
        deriver->points[ends[i]].degree++;
        deriver->points[ends[i]].arcs ^= arc;
    }
    return true;
}

/* Takes the forest apart from its leaves, which sets `up` and `order`. */
static void peel(struct deriver *deriver)
{
    deriver->peeled = 0;
    for (uint32_t first = 0; first < deriver->point_count; first++) {
        for (uint32_t leaf = first; deriver->points[leaf].degree == 1;) {
            struct point *point = &deriver->points[leaf];

            deriver->order[deriver->peeled++] = leaf;
            point->up = point->arcs;
            point->degree = 0;
            leaf = above(deriver, leaf);
            deriver->points[leaf].degree--;
            deriver->points[leaf].arcs ^= point->up;
        }
    }
}

static bool is_reachable(const struct deriver *deriver, uint32_t arc)
{
    return flow_arc_is_reachable(deriver->flow, &deriver->flow->arcs.items[arc]);
}

static bool is_wanted(const struct deriver *deriver, uint32_t arc)
{
    return deriver->probes->wanted.items[arc] ||
           (deriver->free_entry && arc == flow_entry_arc(deriver->flow));
}

/* Each unwanted arc outside a forest of them closes one cycle, which is merged into its top. */
static void shrink_unwanted_cycles(struct deriver *deriver)
{
    size_t closing = 0;

    start_forest(deriver);
    for (uint32_t arc = 0; arc < deriver->flow->arcs.count; arc++)
        if (is_reachable(deriver, arc) && !is_wanted(deriver, arc) && !join(deriver, arc))
            deriver->candidates[closing++].arc = arc;
    peel(deriver);
    for (uint32_t i = deriver->peeled; i-- > 0;)
        deriver->points[deriver->order[i]].depth =
            deriver->points[above(deriver, deriver->order[i])].depth + 1;

    for (size_t i = 0; i < closing; i++) {
        uint32_t a, b;

        while ((a = tail_of(deriver, deriver->candidates[i].arc)) !=
               (b = head_of(deriver, deriver->candidates[i].arc))) {
            uint32_t deeper = deriver->points[a].depth > deriver->points[b].depth ? a : b;

            deriver->shrunk[deeper] = above(deriver, deeper);
        }
    }
}

static float cost_of(const struct deriver *deriver, uint32_t number)
{
    const struct flow *flow = deriver->flow;
    const struct arc *arc = &flow->arcs.items[number];

    switch (arc->kind) {
    case ARC_TABLE:
    case ARC_ESCAPE:
        return FLT_MAX;
    case ARC_ENTRY:
        return deriver->free_entry ? -1 : arc->frequency;
    case ARC_BLOCK:
        break;
    case ARC_TAKEN: /* It needs a detour, which on a loop's way back spoils the loop's shape. */
        return arc->frequency * (arc->to <= arc->from ? 2 : 1.2F);
    default:
        break;
    }
    /* Code here would have threads that have finished wait for the rest of their warp. */
    if (flow->blocks.items[arc->from].only_leaves)
        return FLT_MAX / 2;
    return arc->frequency * (arc->kind == ARC_BLOCK ? 1 : 1.01F);
}

static int dearest_first(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;

    if (a->cost != b->cost)
        return a->cost > b->cost ? -1 : 1;
    return a->arc > b->arc ? -1 : 1;
}

/* A lone term is passed along as it is; only a real sum costs a value and steps. */
static void add_excess(struct deriver *deriver, uint32_t number, struct term term)
{
    struct point *point = &deriver->points[number];

    if (!term.factor)
        return;
    if (!point->owns_excess && (!point->excess.factor || point->excess.value == term.value)) {
        point->excess = (struct term){term.value, point->excess.factor + term.factor};
        return;
    }
    if (!point->owns_excess) {
        uint32_t sum = plan_new_scratch(deriver->plan);

        plan_add(deriver->plan, sum, point->excess);
        point->excess = (struct term){sum, 1};
        point->owns_excess = true;
    }
    plan_add(deriver->plan, point->excess.value, term);
}

static void place_probe(struct deriver *deriver, uint32_t arc)
{
    bool grid = deriver->free_entry && arc == flow_entry_arc(deriver->flow);
    struct probe probe = {.arc = arc, .kind = grid ? PROBE_GRID : PROBE_THREADS};
    struct term term = probes_add(deriver->probes, probe, deriver->plan);

    deriver->probes->terms.items[arc] = term;
    add_excess(deriver, head_of(deriver, arc), term);
    add_excess(deriver, tail_of(deriver, arc), (struct term){term.value, -1});
}

static void span_and_solve(struct deriver *deriver)
{
    size_t count = 0;

    for (uint32_t arc = 0; arc < deriver->flow->arcs.count; arc++)
        if (is_reachable(deriver, arc) &&
            (is_wanted(deriver, arc) || tail_of(deriver, arc) != head_of(deriver, arc)))
            deriver->candidates[count++] = (struct candidate){cost_of(deriver, arc), arc};
    qsort(deriver->candidates, count, sizeof(*deriver->candidates), dearest_first);

    start_forest(deriver);
    for (size_t i = 0; i < count; i++)
        if (!join(deriver, deriver->candidates[i].arc))
            place_probe(deriver, deriver->candidates[i].arc);
    peel(deriver);
    for (uint32_t i = 0; i < deriver->peeled; i++) {
        uint32_t leaf = deriver->order[i], arc = deriver->points[leaf].up;
        struct term excess = deriver->points[leaf].excess;

        add_excess(deriver, above(deriver, leaf), excess);
        if (head_of(deriver, arc) == leaf)
            excess.factor = -excess.factor;
        deriver->probes->terms.items[arc] = excess;
    }
}

int probes_derive(struct probes *probes, const struct flow *flow, bool whole_grid,
                  struct plan *plan)
{
    size_t count = 2 * flow->blocks.count + 1;
    uint32_t *numbers = malloc(3 * count * sizeof(*numbers));
    struct deriver deriver = {
        .probes = probes,
        .flow = flow,
        .plan = plan,
        .free_entry = whole_grid && flow->function->is_kernel,
        .point_count = count,
        .points = malloc(count * sizeof(*deriver.points)),
        .candidates = malloc(flow->arcs.count * sizeof(*deriver.candidates)),
    };
    int error = numbers && deriver.points && deriver.candidates ? 0 : -ENOMEM;

    if (!error) {
        deriver.shrunk = numbers;
        deriver.joined = numbers + count;
        deriver.order = numbers + 2 * count;
        for (uint32_t point = 0; point < count; point++)
            deriver.shrunk[point] = point;
        shrink_unwanted_cycles(&deriver);
        span_and_solve(&deriver);
    }
    free(numbers);
    free(deriver.points);
    free(deriver.candidates);
    return error;
}
