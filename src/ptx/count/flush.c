#include "ptx/count/flush.h"

#include <errno.h>
#include <stdlib.h>

/* How far to follow a loop's exits in search of a block where they meet. */
#define MOST_BLOCKS_TO_JOIN 4

struct exits {
    bool holds;
    unsigned count;
    uint32_t meeting; /* The block where all of them meet, or PTX_NONE. */
    bool flushed_at_meeting;
};

/* The first block after `edge` that has other predecessors, unless it is in another loop. */
static uint32_t find_join(const struct flow *flow, const struct arc *edge)
{
    uint32_t number = edge->to;

    for (int steps = 0; !flow_ends_at(flow, number) && steps < MOST_BLOCKS_TO_JOIN; steps++) {
        const struct block *block = &flow->blocks.items[number];

        if (!flow_loop_holds(flow, flow_loop_of(flow, number), edge->loop))
            break;
        if (block->predecessors > 1)
            return number;
        if (block->end_edge != block->first_edge + 1)
            break;
        number = flow->arcs.items[block->first_edge].to;
    }
    return PTX_NONE;
}

static void note_exit(const struct flow *flow, const struct arc *edge, struct exits *exits)
{
    uint32_t meeting = find_join(flow, edge);

    exits->meeting = !exits->count++ || meeting == exits->meeting ? meeting : PTX_NONE;
}

/*
 * The lanes of a warp leave a loop one by one, and come together again where its exits meet. A
 * flush there runs once for the warp; on the exits themselves it may run once for each lane.
 */
static bool flush_exit(struct probes *probes, const struct flow *flow, struct flush flush,
                       struct exits *exits)
{
    const struct arc *edge = &flow->arcs.items[flush.arc];

    if (exits->count > 1 && exits->meeting != PTX_NONE) {
        if (exits->flushed_at_meeting)
            return true;
        exits->flushed_at_meeting = true;
        flush.arc = exits->meeting;
    } else if (edge->kind == ARC_TABLE) {
        flush.arc = edge->to;
    }
    return array_push(&probes->flushes, flush);
}

static bool flush_loops(struct probes *probes, const struct flow *flow, struct exits *loops)
{
    bool placed = true;

    for (int round = 0; round < 2; round++) {
        for (uint32_t number = flow_entry_arc(flow) + 1; number < flow->arcs.count; number++) {
            const struct arc *edge = &flow->arcs.items[number];

            for (uint32_t loop = flow_loop_of(flow, edge->from); loop != edge->loop;
                 loop = flow->loops.items[loop].parent) {
                if (loops[loop].holds && round == 0)
                    note_exit(flow, edge, &loops[loop]);
                else if (loops[loop].holds)
                    placed &= flush_exit(probes, flow, (struct flush){number, loop}, &loops[loop]);
            }
        }
    }
    return placed;
}

/*
 * Each way to the end gets its own flush, if a probe may have been passed by then. One flush in the
 * last block would have threads that return early wait there, while others wait at a barrier for
 * them.
 */
static bool flush_function(struct probes *probes, const struct flow *flow)
{
    bool *seen = calloc(flow->blocks.count, sizeof(*seen)), placed = seen;
    ARRAY(uint32_t) pending = {0};

    for (size_t i = 0; placed && i < probes->list.count; i++)
        if (probes->list.items[i].bits && !probes->list.items[i].holder)
            placed = array_push(&pending, flow->arcs.items[probes->list.items[i].arc].to);
    while (placed && pending.count) {
        uint32_t number = pending.items[--pending.count];
        const struct block *block = &flow->blocks.items[number];

        for (uint32_t edge = block->first_edge; !seen[number] && edge < block->end_edge; edge++) {
            uint32_t to = flow->arcs.items[edge].to;

            placed &= flow_ends_at(flow, to) ? array_push(&probes->flushes, (struct flush){edge, 0})
                                             : array_push(&pending, to);
        }
        seen[number] = true;
    }
    free(seen);
    free(pending.items);
    return placed;
}

int flush_place(struct probes *probes, const struct flow *flow)
{
    struct exits *loops = calloc(flow->loops.count, sizeof(*loops));
    bool placed = loops;

    for (size_t i = 0; placed && i < probes->list.count; i++)
        if (probes->list.items[i].bits)
            loops[probes->list.items[i].holder].holds = true;
    placed = placed && flush_loops(probes, flow, loops) &&
             (!loops[0].holds || flush_function(probes, flow));
    free(loops);
    return placed ? 0 : -ENOMEM;
}
