#include "ptx/count/registers.h"

#include <errno.h>
#include <stdlib.h>

/* Registers for loops, at any one point. */
#define BUDGET 24
/* If all loops together need no more, they share one flush at the function's end. */
#define BUDGET_TO_THE_END 8
/* Registers for what is in no loop. */
#define BUDGET_OUTSIDE_LOOPS 6
/* With this many probes, fields repay the few instructions that keep them from overflowing. */
#define FEWEST_FIELDS_IN_LOOP 4
/* Each way out of the function gets its own copy of the flush. */
#define MOST_ENDS 8

struct loop_registers {
    uint32_t first_probe, probe_count; /* Of the probes directly in the loop, most run first. */
    unsigned total;  /* Needed if it and its inner loops all keep their registers throughout it. */
    unsigned peak;   /* Needed if each inner loop has its registers only while it runs. */
    unsigned budget; /* What is left for the loops inside. */
    bool held;       /* Its probes have been given their registers. */
};

struct allocator {
    struct probes *probes;
    const struct flow *flow;
    struct loop_registers *loops;
};

/* A register is no use to a probe at the function's end, where it would be flushed at once. */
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
static unsigned bits_for(const struct allocator *allocator, uint32_t loop)
{
    uint32_t count = allocator->loops[loop].probe_count;

    /* A field relies on being passed at most once in each iteration. */
    if (allocator->flow->irreducible)
        return loop ? WHOLE_COUNTER_BITS : 0;
    if (!loop)
        return 6;
    return count < FEWEST_FIELDS_IN_LOOP ? WHOLE_COUNTER_BITS
           : count <= 8                  ? 16
           : count <= 42                 ? 10
                                         : 8;
}

/* In a loop, fields take one more register, to count the iterations. */
static unsigned registers_for(const struct allocator *allocator, uint32_t loop, uint32_t count)
{
    unsigned bits = bits_for(allocator, loop);

    if (!bits || !count)
        return 0;
    return bits == WHOLE_COUNTER_BITS ? 2 * count : (count - 1) / (32 / bits) + 1 + (loop > 0);
}

static unsigned peak_inside(const struct allocator *allocator, uint32_t loop)
{
    const struct loop *loops = allocator->flow->loops.items;
    unsigned peak = 0;

    for (uint32_t inner = loop + 1; inner < loops[loop].end; inner = loops[inner].end)
        if (!allocator->loops[inner].held && allocator->loops[inner].peak > peak)
            peak = allocator->loops[inner].peak;
    return peak;
}

static void measure(struct allocator *allocator)
{
    const struct flow *flow = allocator->flow;
    struct probe *list = allocator->probes->list.items;

    qsort_r(list, allocator->probes->list.count, sizeof(*list), by_loop, (void *)flow);
    for (uint32_t i = 0; i < allocator->probes->list.count && can_be_held(flow, &list[i]); i++) {
        struct loop_registers *loop = &allocator->loops[flow->arcs.items[list[i].arc].loop];

        if (!loop->probe_count++)
            loop->first_probe = i;
    }
    for (uint32_t loop = flow->loops.count - 1; loop > 0; loop--) {
        struct loop_registers *own_loop = &allocator->loops[loop];
        unsigned own = registers_for(allocator, loop, own_loop->probe_count);

        own_loop->peak = own + peak_inside(allocator, loop);
        own_loop->total += own;
        allocator->loops[flow->loops.items[loop].parent].total += own_loop->total;
    }
}

/* Keeps as many of a loop's own probes as fit throughout `holder`. Gives the registers used. */
static unsigned hold_own(struct allocator *allocator, uint32_t loop, uint32_t holder,
                         unsigned budget)
{
    struct loop_registers *own_loop = &allocator->loops[loop];
    uint32_t count = 0;

    while (count < own_loop->probe_count && bits_for(allocator, loop) &&
           registers_for(allocator, loop, count + 1) <= budget) {
        struct probe *probe = &allocator->probes->list.items[own_loop->first_probe + count++];

        probe->holder = holder;
        probe->bits = bits_for(allocator, loop);
    }
    own_loop->held = true;
    return registers_for(allocator, loop, count);
}

static unsigned hold_nest(struct allocator *allocator, uint32_t top, uint32_t holder)
{
    for (uint32_t loop = top; loop < allocator->flow->loops.items[top].end; loop++)
        hold_own(allocator, loop, holder, BUDGET);
    return allocator->loops[top].total;
}

/* The inner loop that is entered most often, among those that fit. 0 if there is none. */
static uint32_t best_to_lift(const struct allocator *allocator, uint32_t loop, unsigned spare)
{
    const struct loop *loops = allocator->flow->loops.items;
    const struct arc *arcs = allocator->flow->arcs.items;
    uint32_t best = 0;

    for (uint32_t inner = loop + 1; inner < loops[loop].end; inner = loops[inner].end) {
        const struct loop_registers *own_loop = &allocator->loops[inner];

        if (!own_loop->held && own_loop->total && own_loop->total <= spare &&
            (!best || arcs[loops[inner].header].frequency > arcs[loops[best].header].frequency))
            best = inner;
    }
    return best;
}

static void hold_in_loop(struct allocator *allocator, uint32_t loop)
{
    struct loop_registers *own_loop = &allocator->loops[loop];
    unsigned budget = allocator->loops[allocator->flow->loops.items[loop].parent].budget;
    unsigned reserved = peak_inside(allocator, loop);
    uint32_t inner;

    own_loop->budget = budget;
    /* A thread that exits inside a call would take the registers with it. */
    if (own_loop->held || allocator->flow->loops.items[loop].escapes)
        return;
    if (own_loop->total <= budget) {
        hold_nest(allocator, loop, loop);
        return;
    }
    if (reserved < budget)
        own_loop->budget -= hold_own(allocator, loop, loop, budget - reserved);
    while (reserved < own_loop->budget &&
           (inner = best_to_lift(allocator, loop, own_loop->budget - reserved)))
        own_loop->budget -= hold_nest(allocator, inner, loop);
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

/* A flush at the function's end pays only if it replaces two updates of memory or more. */
static void hold_in_function(struct allocator *allocator)
{
    const struct loop *loops = allocator->flow->loops.items;
    struct loop_registers *whole = &allocator->loops[0];
    unsigned updates = bits_for(allocator, 0) ? whole->probe_count : 0;
    bool with_loops = whole->total <= BUDGET_TO_THE_END;

    whole->budget = BUDGET;
    for (uint32_t loop = 1; with_loops && loop < loops[0].end; loop = loops[loop].end)
        updates += allocator->loops[loop].total > 0;
    if (updates < 2 || !can_flush_at_the_end(allocator->flow))
        return;
    hold_own(allocator, 0, 0, BUDGET_OUTSIDE_LOOPS);
    for (uint32_t loop = 1; with_loops && loop < loops[0].end; loop = loops[loop].end)
        hold_nest(allocator, loop, 0);
}

int registers_assign(struct probes *probes, const struct flow *flow)
{
    struct allocator allocator = {probes, flow, NULL};

    if (!probes->list.count)
        return 0;
    allocator.loops = calloc(flow->loops.count, sizeof(*allocator.loops));
    if (!allocator.loops)
        return -ENOMEM;
    measure(&allocator);
    hold_in_function(&allocator);
    for (uint32_t loop = 1; loop < flow->loops.count; loop++)
        hold_in_loop(&allocator, loop);
    free(allocator.loops);
    return 0;
}
