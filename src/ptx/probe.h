/* Choosing where a function's threads are counted, and how. */
#pragma once

#include "ptx/flow.h"
#include "ptx/plan.h"

enum probe_kind {
    PROBE_THREADS, /* One for each thread that passes. */
    PROBE_WARPS,   /* One for each warp, or part of one, that passes together. */
    PROBE_SUM,     /* The value of an operand, where a statement stood. */
    PROBE_GRID,    /* A kernel's entry: the first thread adds the size of the launch. */
};

struct probe {
    uint32_t arc, slot;
    uint32_t holder; /* The loop throughout which it counts in a register, or 0. */
    uint8_t kind;
    /* For PROBE_SUM. */
    const struct statement *statement;
    struct span operand;
};

/* A place where a loop's registers are added to memory, and zeroed. */
struct flush {
    uint32_t arc, loop;
};

/* Reuse one for many functions. */
struct probes {
    ARRAY(bool) wanted;       /* For each arc: is its count needed? */
    ARRAY(struct term) terms; /* For each wanted arc: its count. */
    ARRAY(struct probe) list;
    ARRAY(struct flush) flushes;
};

/* Clears them for `flow`'s function. */
int probes_start(struct probes *probes, const struct flow *flow);
void probes_free(struct probes *probes);

/* Adds a probe with a new slot, and gives the slot's term. Failure is left in `plan`. */
struct term probes_add(struct probes *probes, struct probe probe, struct plan *plan);

/*
 * Adds the cheapest smallest set of probes from which every wanted count follows, and sets the
 * terms. `whole_grid`: every thread of a launch enters the kernel.
 */
int probes_derive(struct probes *probes, const struct flow *flow, bool whole_grid,
                  struct plan *plan);

/* Gives registers to probes in loops, at most `budget` at any one point, and places the flushes. */
int probes_hold(struct probes *probes, const struct flow *flow, unsigned budget);
