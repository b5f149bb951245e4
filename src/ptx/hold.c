/*
 * probes_hold() of probe.h. A probe in a loop counts in a register, which is added to memory on
 * every way out. Registers cost occupancy, so where a nest has more probes than the budget, sibling
 * loops take turns with the same registers and the rarest probes go straight to memory.
 */
#include <errno.h>
#include <stdlib.h>

#include "ptx/probe.h"
#define KNOB(n, d) (getenv(n) ? (unsigned)atoi(getenv(n)) : d)

/* At any one point. Each takes two registers. */
#define MOST_HELD KNOB("GP_HELD", 6)
/* So few may as well wait for the function's end, and share one update. */
#define MOST_HELD_TO_THE_END KNOB("GP_END", 4)
#define MOST_FIELDS KNOB("GP_FIELDS", 3 * FIELDS_IN_REGISTER)
/* Each way out of the function gets its own copy of the flush. */
#define MOST_ENDS 8
/* In a loop of at most this many instructions, one more is felt. */
#define SMALL_LOOP KNOB("GP_SMALL", 48)

struct holding {
    uint32_t first_probe, end_probe; /* Of the loop and those inside it. */
    unsigned budget;                 /* What is left for the loops inside. */
    unsigned instructions;           /* Its own. */
    bool uses_doubles;
};

struct holder {
    struct probes *probes;
    const struct flow *flow;
    struct holding *loops;
    bool fast_doubles;
};

static const struct arc *arc_of(const struct holder *holder, const struct probe *probe)
{
    return &holder->flow->arcs.items[probe->arc];
}

static int by_loop(const void *left, const void *right, void *context)
{
    const struct probe *a = left, *b = right;
    uint32_t loop_a = arc_of(context, a)->loop, loop_b = arc_of(context, b)->loop;

    if (loop_a != loop_b)
        return loop_a < loop_b ? -1 : 1;
    return a->slot < b->slot ? -1 : 1;
}

static void index_probes(struct holder *holder)
{
    const struct flow *flow = holder->flow;
    struct probes *probes = holder->probes;
    uint32_t next = 0;

    qsort_r(probes->list.items, probes->list.count, sizeof(struct probe), by_loop, holder);
    for (uint32_t loop = 0; loop <= flow->loops.count; loop++) {
        while (next < probes->list.count && arc_of(holder, &probes->list.items[next])->loop < loop)
            next++;
        holder->loops[loop].first_probe = next;
    }
    for (uint32_t loop = 0; loop < flow->loops.count; loop++)
        holder->loops[loop].end_probe = holder->loops[flow->loops.items[loop].end].first_probe;
}

static void measure_loops(struct holder *holder)
{
    const struct flow *flow = holder->flow;

    for (uint32_t number = 0; number < flow->blocks.count; number++) {
        struct holding *loop = &holder->loops[flow_loop_of(flow, number)];

        for (uint32_t i = flow->blocks.items[number].first;
             i < flow->blocks.items[number].end && loop->instructions <= SMALL_LOOP; i++) {
            const struct statement *statement = &flow->module->statements.items[i];
            struct lexer operands;

            if (statement_is_instruction(statement)) {
                loop->instructions++;
                loop->uses_doubles |=
                    span_contains(ptx_opcode(flow->module, statement, &operands), ".f64");
            }
        }
    }
}

/* One on the way out would be flushed at once. */
static bool can_be_held(const struct holder *holder, const struct probe *probe, bool in_loop)
{
    const struct arc *arc = arc_of(holder, probe);

    return !probe->storage && probe->kind == PROBE_THREADS && (arc->loop != 0) == in_loop &&
           !flow_ends_at(holder->flow, arc->to);
}

static unsigned count_unheld(const struct holder *holder, uint32_t loop, bool in_loop)
{
    unsigned count = 0;

    for (uint32_t i = holder->loops[loop].first_probe; i < holder->loops[loop].end_probe; i++)
        count += can_be_held(holder, &holder->probes->list.items[i], in_loop);
    return count;
}

/* What holding it here saves: an update each time, or a flush for each run of an inner loop. */
static float benefit(const struct holder *holder, const struct probe *probe, uint32_t loop)
{
    const struct loop *loops = holder->flow->loops.items;
    uint32_t inner = arc_of(holder, probe)->loop;

    if (inner == loop)
        return arc_of(holder, probe)->frequency;
    while (loops[inner].parent != loop)
        inner = loops[inner].parent;
    return holder->flow->arcs.items[loops[inner].header].frequency / FLOW_TRIPS;
}

static enum probe_storage storage_for(const struct holder *holder, const struct probe *probe)
{
    uint32_t number = arc_of(holder, probe)->loop;
    const struct holding *loop = &holder->loops[number];

    if (!number)
        return STORAGE_FIELD;
    /* ptxas turns a guarded addition of doubles into five instructions. */
    if (probe->statement || arc_of(holder, probe)->frequency < 0.8F * holder->flow->arcs.items[holder->flow->loops.items[number].header].frequency)
        return STORAGE_INTEGER;
    return holder->fast_doubles && !loop->uses_doubles && loop->instructions <= SMALL_LOOP &&
                   holder->flow->loops.items[number].end == number + 1
               ? STORAGE_REAL
               : STORAGE_INTEGER;
}

/* Holds up to `most` probes throughout `loop`, and gives their number. */
static unsigned hold_best(struct holder *holder, uint32_t loop, bool in_loop, unsigned most)
{
    for (unsigned held = 0; held < most; held++) {
        struct probe *best = NULL;
        float greatest = -1;

        for (uint32_t i = holder->loops[loop].first_probe; i < holder->loops[loop].end_probe; i++) {
            struct probe *probe = &holder->probes->list.items[i];

            if (can_be_held(holder, probe, in_loop) && benefit(holder, probe, loop) > greatest) {
                greatest = benefit(holder, probe, loop);
                best = probe;
            }
        }
        if (!best)
            return held;
        best->holder = loop;
        best->storage = storage_for(holder, best);
    }
    return most;
}

static void hold_in_loop(struct holder *holder, uint32_t loop)
{
    const struct loop *loops = holder->flow->loops.items;
    unsigned budget = holder->loops[loops[loop].parent].budget, reserved = 0;

    if (count_unheld(holder, loop, true) > budget) {
        for (uint32_t inner = loop + 1; inner < loops[loop].end; inner = loops[inner].end) {
            unsigned need = count_unheld(holder, inner, true);

            reserved = need > reserved ? need : reserved;
        }
    }
    /* A thread that exits inside a call would take the registers with it. */
    if (!loops[loop].escapes && reserved < budget)
        budget -= hold_best(holder, loop, true, budget - reserved);
    holder->loops[loop].budget = budget;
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

static void hold_in_function(struct holder *holder)
{
    unsigned in_loops = count_unheld(holder, 0, true), held = 0;
    /* A field has room for one pass by each thread. */
    unsigned once = holder->flow->irreducible ? 0 : count_unheld(holder, 0, false);
    bool few = in_loops <= MOST_HELD_TO_THE_END;

    if (once + (few ? in_loops : 0) > 1 && can_flush_at_the_end(holder->flow)) {
        if (few && (once || holder->flow->loops.items[1].end < holder->flow->loops.count))
            held = hold_best(holder, 0, true, in_loops);
        if (once)
            hold_best(holder, 0, false, MOST_FIELDS);
    }
    holder->loops[0].budget = MOST_HELD > held ? MOST_HELD - held : 0;
}

int probes_hold(struct probes *probes, const struct flow *flow, bool fast_doubles)
{
    struct holder holder = {probes, flow, NULL, fast_doubles};

    if (!probes->list.count)
        return 0;
    holder.loops = calloc(flow->loops.count + 1, sizeof(*holder.loops));
    if (!holder.loops)
        return -ENOMEM;
    index_probes(&holder);
    if (fast_doubles && flow->loops.count > 1)
        measure_loops(&holder);
    hold_in_function(&holder);
    for (uint32_t loop = 1; loop < flow->loops.count; loop++)
        hold_in_loop(&holder, loop);
    free(holder.loops);
    return probes_place_flushes(probes, flow);
}
