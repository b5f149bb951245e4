/* Probes: the places where a function's threads are counted on the device. */
#pragma once

#include "ptx/count/plan.h"
#include "ptx/parse/flow.h"

enum probe_kind {
    PROBE_THREADS,  /* One for each thread that passes. */
    PROBE_WARPS,    /* One for each warp, or part of one, that passes together. */
    PROBE_GRID,     /* A kernel's entry: the first thread adds the size of the launch. */
    PROBE_LAUNCHES, /* A kernel's entry: the first thread adds 1. */
};

/*
 * A count of this many bits cannot overflow. A narrower one is a bit field of a 32-bit register,
 * with room for the sum over a warp.
 */
#define WHOLE_COUNTER_BITS 64

struct probe {
    uint32_t arc, slot;
    uint32_t holder; /* If it has bits: the loop throughout which it stays in a register. */
    uint8_t kind;
    uint8_t bits;  /* Of a thread's count between flushes. With none, it goes straight to memory. */
    uint8_t field; /* Its place in its register. */
    bool leads;    /* It is a loop's first field, and its slot names the loop's iteration count. */
    /* If set, it stands in the place of this statement of the block, and has its guard. */
    const struct statement *statement;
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
