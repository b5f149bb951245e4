/* The sequences of PTX that count. Each appends to the emitter's current edit. */
#pragma once

#include "ptx/count/probe.h"
#include "ptx/parse/edit.h"

/* For one unit (devlib/layout.h) of one module. Zero it, then set the first fields. */
struct emitter {
    const struct ptx_module *module;
    char id[17];
    bool constant_base; /* The base is in constant memory, where reading it costs nothing. */

    bool by_thread; /* In the current function, lanes do not combine their updates. */
    struct edits edits;
    uint32_t labels;
    ARRAY(size_t) shard_picks; /* Where the text awaits the number and stride of the shards. */
};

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
void code_increment(struct emitter *emitter, const struct probe *probe);

/* Goes at the head of a loop: flushes the fields of its own probes before they can overflow. */
void code_check_overflow(struct emitter *emitter, struct held fields);

/* Adds the registers to memory, and zeroes them. */
void code_flush(struct emitter *emitter, struct held held);

/* Appends the opposite of a statement's guard. */
void code_opposite_guard(struct emitter *emitter, const struct statement *statement);

/* Appends an instruction that loads the address of the unit's counts into `destination`. */
void code_load_base(const struct emitter *emitter, struct span destination, struct buffer *out);

/* Appends the declarations of the counts and the base, and completes the code emitted so far. */
void code_storage(struct emitter *emitter, const struct gpuprof_plan *plan, struct buffer *out);

void emitter_free(struct emitter *emitter);
