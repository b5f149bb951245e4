/*
 * probes_hold() of probe.h. The probes of a loop count in registers, which are added to memory on
 * the way out of that loop or of one around it. The further out, the rarer the flushes; but
 * registers cost occupancy, so where a nest needs more than the budget, sibling loops take turns
 * with the same ones.
 */
#include <errno.h>
#include <stdlib.h>

#include "ptx/probe.h"

/* Registers for loops, at any one point. */
#define BUDGET 24
/* Loops that need so few in all may as well wait for the function's end, and share one update. */
#define BUDGET_TO_THE_END 8
/* Registers for what is in no loop. */
#define BUDGET_OUTSIDE_LOOPS 6
/* With this many probes, fields repay the few instructions that keep them from overflowing. */
#define FEWEST_FIELDS_IN_LOOP 4
/* Each way out of the function gets its own copy of the flush. */
#define MOST_ENDS 8

struct holding {
    uint32_t first_probe, probe_count; /* Its own that can be held, the most run first. */
    unsigned total;  /* Registers for it and all inside it, were they held together... */
    unsigned peak;   /* ...or were each loop to hold its own. */
    unsigned budget; /* What is left for the loops inside. */
    bool held;
};

struct holder {
    struct probes *probes;
    const struct flow *flow;
    struct holding *loops;
};

/* One on the way out would be flushed at once. */
static bool can_be_held(const struct flow *flow, const struct probe *probe)
{
    return probe->kind == PROBE_THREADS && !flow_ends_at(flow, flow->arcs.items[probe->arc].to);
}

static int by_loop(const void *left, const void *right, void *context)
{
    const struct probe *a = left, *b = right;
    const struct flow *flow = context;
    const struct arc *arc_a = &flow->arcs.items[a->arc], *arc_b = &flow->arcs.items[b->arc];

    if (can_be_held(flow, a) != can_be_held(flow, b))
        return can_be_held(flow, a) ? -1 : 1;
    if (arc_a->loop != arc_b->loop)
        return arc_a->loop < arc_b->loop ? -1 : 1;
    if (arc_a->frequency != arc_b->frequency)
        return arc_a->frequency > arc_b->frequency ? -1 : 1;
    return a->slot < b->slot ? -1 : 1;
}

/* Narrower fields need fewer registers and more flushes, which a longer loop can afford. */
static unsigned bits_for(const struct holder *holder, uint32_t loop)
{
    uint32_t count = holder->loops[loop].probe_count;

    /* A field relies on being passed at most once each time round. */
    if (holder->flow->irreducible)
        return loop ? WHOLE_COUNTER_BITS : 0;
    if (!loop)
        return 6;
    return count < FEWEST_FIELDS_IN_LOOP ? WHOLE_COUNTER_BITS
           : count <= 8                  ? 16
           : count <= 42                 ? 10
                                         : 8;
}

/* In a loop, fields take one more register, to count the times round. */
static unsigned registers_for(const struct holder *holder, uint32_t loop, uint32_t count)
{
    unsigned bits = bits_for(holder, loop);

    if (!bits || !count)
        return 0;
    return bits == WHOLE_COUNTER_BITS ? 2 * count : (count - 1) / (32 / bits) + 1 + (loop > 0);
}

static unsigned peak_inside(const struct holder *holder, uint32_t loop)
{
    const struct loop *loops = holder->flow->loops.items;
    unsigned peak = 0;

    for (uint32_t inner = loop + 1; inner < loops[loop].end; inner = loops[inner].end)
        if (!holder->loops[inner].held && holder->loops[inner].peak > peak)
            peak = holder->loops[inner].peak;
    return peak;
}

static void measure(struct holder *holder)
{
    const struct flow *flow = holder->flow;
    struct probe *list = holder->probes->list.items;

    qsort_r(list, holder->probes->list.count, sizeof(*list), by_loop, (void *)flow);
    for (uint32_t i = 0; i < holder->probes->list.count && can_be_held(flow, &list[i]); i++) {
        struct holding *loop = &holder->loops[flow->arcs.items[list[i].arc].loop];

        if (!loop->probe_count++)
            loop->first_probe = i;
    }
    for (uint32_t loop = flow->loops.count - 1; loop > 0; loop--) {
        struct holding *holding = &holder->loops[loop];
        unsigned own = registers_for(holder, loop, holding->probe_count);

        holding->peak = own + peak_inside(holder, loop);
        holding->total += own;
        holder->loops[flow->loops.items[loop].parent].total += holding->total;
    }
}

/* Keeps as many of a loop's own probes as fit throughout `keeper`. Gives the registers used. */
static unsigned hold_own(struct holder *holder, uint32_t loop, uint32_t keeper, unsigned budget)
{
    struct holding *holding = &holder->loops[loop];
    uint32_t count = 0;

    while (count < holding->probe_count && bits_for(holder, loop) &&
           registers_for(holder, loop, count + 1) <= budget) {
        struct probe *probe = &holder->probes->list.items[holding->first_probe + count++];

        probe->holder = keeper;
        probe->bits = bits_for(holder, loop);
    }
    holding->held = true;
    return registers_for(holder, loop, count);
}

static unsigned hold_nest(struct holder *holder, uint32_t top, uint32_t keeper)
{
    for (uint32_t loop = top; loop < holder->flow->loops.items[top].end; loop++)
        hold_own(holder, loop, keeper, BUDGET);
    return holder->loops[top].total;
}

/* The inner loop that is entered most often, among those that fit. 0 if there is none. */
static uint32_t best_to_lift(const struct holder *holder, uint32_t loop, unsigned spare)
{
    const struct loop *loops = holder->flow->loops.items;
    const struct arc *arcs = holder->flow->arcs.items;
    uint32_t best = 0;

    for (uint32_t inner = loop + 1; inner < loops[loop].end; inner = loops[inner].end) {
        const struct holding *holding = &holder->loops[inner];

        if (!holding->held && holding->total && holding->total <= spare &&
            (!best || arcs[loops[inner].header].frequency > arcs[loops[best].header].frequency))
            best = inner;
    }
    return best;
}

static void hold_in_loop(struct holder *holder, uint32_t loop)
{
    struct holding *holding = &holder->loops[loop];
    unsigned budget = holder->loops[holder->flow->loops.items[loop].parent].budget;
    unsigned reserved = peak_inside(holder, loop);
    uint32_t inner;

    holding->budget = budget;
    /* A thread that exits inside a call would take the registers with it. */
    if (holding->held || holder->flow->loops.items[loop].escapes)
        return;
    if (holding->total <= budget) {
        hold_nest(holder, loop, loop);
        return;
    }
    if (reserved < budget)
        holding->budget -= hold_own(holder, loop, loop, budget - reserved);
    while (reserved < holding->budget &&
           (inner = best_to_lift(holder, loop, holding->budget - reserved)))
        holding->budget -= hold_nest(holder, inner, loop);
}

static bool can_flush_at_the_end(const struct flow *flow)
{
    unsigned ends = 0;

    for (size_t i = flow_entry_arc(flow) + 1; i < flow->arcs.count; i++) {
        const struct arc *edge = &flow->arcs.items[i];

        if (flow_ends_at(flow, edge->to) && !flow_ends_at(flow, edge->from))
            ends += edge->kind >= ARC_TABLE ? MOST_ENDS + 1 : 1;
    }
    return ends <= MOST_ENDS && !flow->loops.items[0].escapes;
}

/* Waiting for the end pays only if it turns two updates or more into one. */
static void hold_in_function(struct holder *holder)
{
    const struct loop *loops = holder->flow->loops.items;
    struct holding *whole = &holder->loops[0];
    unsigned updates = bits_for(holder, 0) ? whole->probe_count : 0;
    bool with_loops = whole->total <= BUDGET_TO_THE_END;

    whole->budget = BUDGET;
    for (uint32_t loop = 1; with_loops && loop < loops[0].end; loop = loops[loop].end)
        updates += holder->loops[loop].total > 0;
    if (updates < 2 || !can_flush_at_the_end(holder->flow))
        return;
    hold_own(holder, 0, 0, BUDGET_OUTSIDE_LOOPS);
    for (uint32_t loop = 1; with_loops && loop < loops[0].end; loop = loops[loop].end)
        hold_nest(holder, loop, 0);
}

int probes_hold(struct probes *probes, const struct flow *flow)
{
    struct holder holder = {probes, flow, NULL};

    if (!probes->list.count)
        return 0;
    holder.loops = calloc(flow->loops.count, sizeof(*holder.loops));
    if (!holder.loops)
        return -ENOMEM;
    measure(&holder);
    hold_in_function(&holder);
    for (uint32_t loop = 1; loop < flow->loops.count; loop++)
        hold_in_loop(&holder, loop);
    free(holder.loops);
    return probes_place_flushes(probes, flow);
}
