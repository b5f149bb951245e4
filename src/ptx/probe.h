/* Choosing where a function's threads are counted, and how. */
#pragma once

#include "ptx/flow.h"
#include "ptx/plan.h"

enum probe_kind {
    PROBE_THREADS, /* One for each thread that passes. */
    PROBE_WARPS,   /* One for each warp, or part of one, that passes together. */
    PROBE_GRID,    /* A kernel's entry: the first thread adds the size of the launch. */
};

/* Where a thread keeps its count until a flush. */
enum probe_storage {
    STORAGE_NONE,    /* Nowhere: it goes straight to memory. */
    STORAGE_INTEGER, /* 64 bits, so that no loop can overflow it. */
    STORAGE_REAL,    /* A double: exact up to 2^53, and raised by one instruction, not two. */
    STORAGE_FIELD,   /* A few bits of a shared register, for a probe that is passed at most once. */
};

/* A field holds the sum over a warp. */
#define FIELD_BITS 6
#define FIELDS_IN_REGISTER 5

struct probe {
    uint32_t arc, slot;
    uint32_t holder; /* With storage: the loop throughout which it is kept. */
    uint8_t kind, storage;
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

/*
 * Adds the cheapest smallest set of probes from which every wanted count follows, and sets the
 * terms. `whole_grid`: every thread of a launch enters the kernel.
 */
int probes_derive(struct probes *probes, const struct flow *flow, bool whole_grid,
                  struct plan *plan);

/*
 * Gives storage to the probes that gain most by it, and places the flushes. `fast_doubles`: the
 * device has a unit for them that is not much slower than those for integers.
 */
int probes_hold(struct probes *probes, const struct flow *flow, bool fast_doubles);

/* The second half of probes_hold(). */
int probes_place_flushes(struct probes *probes, const struct flow *flow);
