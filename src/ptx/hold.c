/*
 * probes_hold() of probe.h. A probe in a loop counts in a register, which is added to memory on
 * every way out. Registers cost occupancy, so where a nest has more probes than the budget, sibling
 * loops take turns with the same registers and the rarest probes go straight to memory.
 */
#include <errno.h>
#include <stdlib.h>

#include "ptx/probe.h"

/* How far to follow a loop's exits in search of a block where they meet. */
#define LONGEST_CHASE 4

struct holding {
    uint32_t first_probe, end_probe; /* Of the loop and those inside it. */
    unsigned held, budget;           /* The budget is what is left for the loops inside. */
    uint32_t meeting;                /* See note_exit(). */
    bool scattered;
};

struct holder {
    struct probes *probes;
    const struct flow *flow;
    struct holding *loops;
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
        holder->loops[loop].meeting = PTX_NONE;
    }
    for (uint32_t loop = 0; loop < flow->loops.count; loop++)
        holder->loops[loop].end_probe = holder->loops[flow->loops.items[loop].end].first_probe;
}

static bool can_be_held(const struct probe *probe)
{
    return !probe->holder && probe->kind != PROBE_WARPS;
}

static unsigned count_unheld(const struct holder *holder, uint32_t loop)
{
    unsigned count = 0;

    for (uint32_t i = holder->loops[loop].first_probe; i < holder->loops[loop].end_probe; i++)
        count += can_be_held(&holder->probes->list.items[i]);
    return count;
}

/* What holding it here saves: an update each time, or a flush for each run of its own loop. */
static float benefit(const struct holder *holder, const struct probe *probe, uint32_t loop)
{
    const struct arc *arc = arc_of(holder, probe);

    while (arc->loop != loop) {
        const struct loop *inner = &holder->flow->loops.items[arc->loop];

        if (inner->parent == loop)
            return holder->flow->arcs.items[inner->header].frequency / FLOW_TRIPS;
        arc = &holder->flow->arcs.items[holder->flow->loops.items[inner->parent].header];
    }
    return arc->frequency;
}

static bool hold_best(struct holder *holder, uint32_t loop)
{
    struct probe *best = NULL;
    float most = -1;

    for (uint32_t i = holder->loops[loop].first_probe; i < holder->loops[loop].end_probe; i++) {
        struct probe *probe = &holder->probes->list.items[i];

        if (can_be_held(probe) && benefit(holder, probe, loop) > most) {
            most = benefit(holder, probe, loop);
            best = probe;
        }
    }
    if (best)
        best->holder = loop;
    return best;
}

static void hold_in(struct holder *holder, uint32_t loop)
{
    const struct loop *loops = holder->flow->loops.items;
    struct holding *holding = &holder->loops[loop];
    unsigned budget = holder->loops[loops[loop].parent].budget, reserved = 0;

    if (count_unheld(holder, loop) > budget) {
        for (uint32_t inner = loop + 1; inner < loops[loop].end; inner = loops[inner].end) {
            unsigned need = count_unheld(holder, inner);

            reserved = need > reserved ? need : reserved;
        }
    }
    /* A thread that exits inside a call would take the registers with it. */
    while (!loops[loop].escapes && holding->held + reserved < budget && hold_best(holder, loop))
        holding->held++;
    holding->budget = budget - holding->held;
}

/* Where threads that leave by `edge` are first joined by others, if that is outside any new loop.
 */
static uint32_t chase(const struct flow *flow, const struct arc *edge)
{
    uint32_t number = edge->to;

    for (int steps = 0; number != flow_outside(flow) && steps < LONGEST_CHASE; steps++) {
        const struct block *block = &flow->blocks.items[number];

        if (block->only_leaves || !flow_loop_holds(flow, flow_loop_of(flow, number), edge->loop))
            break;
        if (block->predecessors > 1)
            return number;
        if (block->end_edge != block->first_edge + 1)
            break;
        number = flow->arcs.items[block->first_edge].to;
    }
    return PTX_NONE;
}

/*
 * The lanes of a warp leave a loop one by one, and come together again where its exits meet. A
 * flush there runs once for the warp; on the exits themselves it may run once for each lane.
 */
static void note_exit(struct holder *holder, uint32_t loop, uint32_t edge, unsigned *exits)
{
    struct holding *holding = &holder->loops[loop];
    uint32_t meeting = chase(holder->flow, &holder->flow->arcs.items[edge]);

    holding->scattered |= meeting == PTX_NONE || (exits[loop] && meeting != holding->meeting);
    holding->meeting = meeting;
    exits[loop]++;
}

static bool flush_exit(struct holder *holder, uint32_t loop, uint32_t edge, unsigned *exits)
{
    const struct arc *arc = &holder->flow->arcs.items[edge];
    struct holding *holding = &holder->loops[loop];
    struct flush flush = {arc->kind == ARC_TABLE ? arc->to : edge, loop};

    if (!holding->scattered && exits[loop] > 1) {
        if (holding->meeting == PTX_NONE) /* Done. */
            return true;
        flush.arc = holding->meeting;
        holding->meeting = PTX_NONE;
    }
    return array_push(&holder->probes->flushes, flush);
}

static int place_flushes(struct holder *holder)
{
    const struct flow *flow = holder->flow;
    unsigned *exits = calloc(flow->loops.count, sizeof(*exits));
    bool placed = exits;

    for (int round = 0; round < 2 && placed; round++) {
        for (uint32_t edge = flow_entry_arc(flow) + 1; edge < flow->arcs.count; edge++) {
            const struct arc *arc = &flow->arcs.items[edge];

            for (uint32_t loop = flow_loop_of(flow, arc->from); loop != arc->loop;
                 loop = flow->loops.items[loop].parent) {
                if (holder->loops[loop].held && round == 0)
                    note_exit(holder, loop, edge, exits);
                else if (holder->loops[loop].held)
                    placed &= flush_exit(holder, loop, edge, exits);
            }
        }
    }
    free(exits);
    return placed ? 0 : -ENOMEM;
}

int probes_hold(struct probes *probes, const struct flow *flow, unsigned budget)
{
    struct holder holder = {probes, flow, NULL};
    int error;

    if (flow->loops.count == 1 || !probes->list.count)
        return 0;
    holder.loops = calloc(flow->loops.count + 1, sizeof(*holder.loops));
    if (!holder.loops)
        return -ENOMEM;
    index_probes(&holder);
    holder.loops[0].budget = budget;
    for (uint32_t loop = 1; loop < flow->loops.count; loop++)
        hold_in(&holder, loop);
    error = place_flushes(&holder);
    free(holder.loops);
    return error;
}
