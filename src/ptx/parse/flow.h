/*
 * A function's control-flow graph. Blocks and the edges between them are both "arcs": things that
 * threads pass through and that can be counted. Block i is arc i; the edges follow the blocks.
 */
#pragma once

#include "ptx/parse/module.h"

/* The guess for how many iterations a loop makes. */
#define FLOW_TRIPS 10.0F

enum arc_kind {
    ARC_BLOCK,
    ARC_ENTRY, /* From outside into the first block. */
    ARC_FALL,  /* On to the next block, or off the function's end. */
    ARC_JUMP,  /* A branch, ret or exit with no guard... */
    ARC_TAKEN, /* ...or with one. */
    /* No code can be put on these two. */
    ARC_TABLE,  /* One target of brx.idx. */
    ARC_ESCAPE, /* A call from which the thread exits. */
};

struct arc {
    uint32_t from, to; /* Blocks; the number of blocks stands for the outside. */
    uint32_t loop;     /* The innermost one that holds it. */
    float frequency;   /* A guess, for each entry into the function. */
    uint8_t kind;
};

struct block {
    uint32_t first, end;           /* Statements. */
    uint32_t first_edge, end_edge; /* Those that leave it. */
    uint32_t predecessors;
    uint32_t rank; /* Its place in the flow's order. */
    bool reachable;
    bool only_leaves; /* Nothing happens between here and the thread's return or exit. */
};

/* Loop 0 is the whole function. A loop's descendants follow it, up to `end`. */
struct loop {
    uint32_t header, parent, end, depth;
    bool escapes; /* It has a call from which a thread may exit. */
};

/* Reuse one for many functions; a zeroed one is ready. */
struct flow {
    const struct ptx_module *module;
    const struct function *function;
    ARRAY(struct block) blocks;
    ARRAY(struct arc) arcs;
    ARRAY(struct loop) loops;
    ARRAY(uint32_t) order; /* The reachable blocks. Only an edge that closes a cycle leads back. */
    bool irreducible; /* Some cycle has two ways in, so its blocks may seem to be in no loop. */
    ARRAY(uint32_t) block_of; /* For each of the function's statements. */
};

/*
 * Makes the blocks and edges of a function that has statements; loops_find() fills in the rest.
 * `relocatable`: calls may lead into other modules, about which nothing is known.
 */
int flow_build(struct flow *flow, const struct ptx_module *module, const struct function *function,
               bool relocatable, struct fault *fault);
void flow_free(struct flow *flow);

/* Moves `at` to the block's previous instruction, and gives its text after any guard, or none. */
struct span flow_step_back(const struct flow *flow, uint32_t block, uint32_t *at);

static inline uint32_t flow_outside(const struct flow *flow)
{
    return flow->blocks.count;
}

static inline uint32_t flow_entry_arc(const struct flow *flow)
{
    return flow->blocks.count;
}

static inline bool flow_arc_is_reachable(const struct flow *flow, const struct arc *arc)
{
    return arc->kind == ARC_ENTRY || flow->blocks.items[arc->from].reachable;
}

/* Whether a thread that gets to `block` does nothing more. */
static inline bool flow_ends_at(const struct flow *flow, uint32_t block)
{
    return block == flow_outside(flow) || flow->blocks.items[block].only_leaves;
}

/* Whether this is the edge after which a thread does nothing more. */
static inline bool flow_is_way_out(const struct flow *flow, const struct arc *edge)
{
    return edge->kind > ARC_ENTRY && flow_ends_at(flow, edge->to) &&
           !flow_ends_at(flow, edge->from);
}

static inline uint32_t flow_loop_of(const struct flow *flow, uint32_t block)
{
    return block == flow_outside(flow) ? 0 : flow->arcs.items[block].loop;
}

static inline bool flow_is_loop_header(const struct flow *flow, uint32_t block)
{
    uint32_t loop = flow_loop_of(flow, block);

    return loop && flow->loops.items[loop].header == block;
}

static inline bool flow_loop_holds(const struct flow *flow, uint32_t outer, uint32_t inner)
{
    return outer <= inner && inner < flow->loops.items[outer].end;
}

static inline const struct statement *flow_last_statement(const struct flow *flow, uint32_t block)
{
    return &flow->module->statements.items[flow->blocks.items[block].end - 1];
}
