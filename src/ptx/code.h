/* The sequences of PTX that count. Each appends to the emitter's current edit. */
#pragma once

#include "ptx/emit.h"

/* Probes that are kept in registers, in consecutive slots. Whole counters come first. */
struct held {
    const struct probe *probes;
    size_t count;
};

/* Like printf, but fast and with '%' literal: '#' takes a uint32_t, and '?' is the unit's id. */
void code_put(struct emitter *emitter, const char *format, ...);

/* Goes at the start of the function. */
void code_declare(struct emitter *emitter, struct held held);

void code_zero(struct emitter *emitter, struct held held);

/* Counts one pass. */
void code_raise(struct emitter *emitter, const struct probe *probe);

/* Goes at the head of a loop: flushes the fields of its own probes before they can overflow. */
void code_go_round(struct emitter *emitter, struct held fields);

/* Adds the registers to memory, and zeroes them. */
void code_flush(struct emitter *emitter, struct held held);

/* Appends the opposite of a statement's guard. */
void code_opposite_guard(struct emitter *emitter, const struct statement *statement);

/* Fills in the layout of the shards, in all code so far. */
void code_complete(struct emitter *emitter, const struct gpuprof_plan *plan);
