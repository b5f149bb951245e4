/* Building a gpuprof_plan (devlib/layout.h): how counters follow from the slots that kernels
 * increment.
 */
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "base/limits.h"
#include "devlib/layout.h"

/* For one unit. An image is one whole module, or is linked from many relocatable ones. */
#define PLAN_SHARD_BUDGET (8 * MIB)
#define PLAN_RELOCATABLE_SHARD_BUDGET (MIB / 2)

/* `factor` times a value. Values get their final numbers in plan_finish(). A zeroed term is 0. */
struct term {
    uint32_t value;
    int32_t factor;
};

/* A zeroed plan is empty. Running out of memory or of numbers is sticky. */
struct plan {
    uint32_t scratch_count;
    ARRAY(uint32_t) slots; /* Where each lies in a shard: the emitter puts them in its own order. */
    ARRAY(struct gpuprof_step) steps;
    bool failed;
};

uint32_t plan_counter(uint32_t index);
uint32_t plan_slot(uint32_t index);
uint32_t plan_new_scratch(struct plan *plan);

void plan_add(struct plan *plan, uint32_t value, struct term term);
/* Sets `value` to `term`, if that is larger. */
void plan_maximum(struct plan *plan, uint32_t value, struct term term);

/*
 * Lays the shards out after `plain_size` bytes, in at most `budget` bytes beyond the first shard.
 * Gives the header, and appends header and steps to `out`.
 */
int plan_finish(struct plan *plan, uint64_t plain_size, uint64_t budget,
                struct gpuprof_plan *header, struct buffer *out);
void plan_free(struct plan *plan);
