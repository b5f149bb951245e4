#include "ptx/lines/own_loops.h"

#include <errno.h>
#include <stdlib.h>

int own_loops_open(struct own_loops *loops, const struct flow *flow, const struct debug_locs *locs)
{
    loops->flow = flow;
    loops->locs = locs;
    return array_reset(&loops->tests, flow->loops.count) ? 0 : -ENOMEM;
}

void own_loops_close(struct own_loops *loops)
{
    free(loops->tests.items);
}

void own_loops_note_block(struct own_loops *loops, uint32_t block, struct debug_loc last)
{
    const struct flow *flow = loops->flow;
    const struct block *from = &flow->blocks.items[block];
    uint32_t loop = flow_loop_of(flow, block);
    struct loop_test *test = &loops->tests.items[loop];

    if (!loop || !last.line || flow->arcs.items[from->first_edge].kind != ARC_TAKEN ||
        (test->known && test->rank > from->rank))
        return;
    for (uint32_t edge = from->first_edge; edge < from->end_edge; edge++)
        if (!flow_loop_holds(flow, loop, flow_loop_of(flow, flow->arcs.items[edge].to)))
            *test = (struct loop_test){last.copy, from->rank, true};
}

/* A copy has a higher number than its caller. */
static bool is_within(const struct debug_locs *locs, uint32_t inner, uint32_t outer)
{
    while (inner > outer)
        inner = locs->copies.items[inner].call.copy;
    return inner == outer;
}

uint32_t own_loops_depth(const struct own_loops *loops, uint32_t copy, uint32_t block)
{
    uint32_t depth = 0;

    for (uint32_t loop = flow_loop_of(loops->flow, block); loop;
         loop = loops->flow->loops.items[loop].parent) {
        struct loop_test test = loops->tests.items[loop];

        depth += !test.known || is_within(loops->locs, test.copy, copy);
    }
    return depth;
}
