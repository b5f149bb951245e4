/* The PTX that counts. */
#pragma once

#include "ptx/edit.h"
#include "ptx/probe.h"

/* For one unit (devlib/layout.h) of one module. Zero it, then set the first fields. */
struct emitter {
    const struct ptx_module *module;
    char id[17];
    bool constant_base; /* The base is in constant memory, where reading it costs nothing. */

    struct edits edits;
    uint32_t labels;
    ARRAY(size_t) shard_picks; /* Where the text awaits the number and stride of the shards. */
};

/* Reorders the probes, and places their slots in `plan`. */
int emit_function(struct emitter *emitter, const struct flow *flow, struct probes *probes,
                  struct plan *plan);

/* Appends an instruction that loads the address of the unit's counts into `destination`. */
void emit_load_base(const struct emitter *emitter, struct span destination, struct buffer *out);

/* Appends the declarations of the counts and the base, and completes the code emitted so far. */
void emit_storage(struct emitter *emitter, const struct gpuprof_plan *plan, struct buffer *out);

void emitter_free(struct emitter *emitter);
