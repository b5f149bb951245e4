#include "ptx/count/plan.h"

#include <errno.h>
#include <stdlib.h>

#define KIND_SHIFT 30
#define INDEX_MASK ((1U << KIND_SHIFT) - 1)

enum value_kind {
    VALUE_COUNTER,
    VALUE_SLOT,
    VALUE_SCRATCH,
};

/* More than any GPU has multiprocessors. */
#define MOST_SHARDS 256
/* Shards that shared a cache line would contend for it. */
#define LINE_WORDS 16

uint32_t plan_counter(uint32_t index)
{
    return VALUE_COUNTER << KIND_SHIFT | index;
}

uint32_t plan_slot(uint32_t index)
{
    return VALUE_SLOT << KIND_SHIFT | index;
}

uint32_t plan_new_scratch(struct plan *plan)
{
    plan->failed |= plan->scratch_count == INDEX_MASK;
    return (uint32_t)VALUE_SCRATCH << KIND_SHIFT | (plan->scratch_count++ & INDEX_MASK);
}

static void add_step(struct plan *plan, struct gpuprof_step step)
{
    plan->failed |= !array_push(&plan->steps, step);
}

void plan_add(struct plan *plan, uint32_t value, struct term term)
{
    if (term.factor)
        add_step(plan, (struct gpuprof_step){value, term.value, term.factor});
}

void plan_maximum(struct plan *plan, uint32_t value, struct term term)
{
    uint32_t from = term.value;

    if (!term.factor)
        return;
    if (term.factor != 1) {
        from = plan_new_scratch(plan);
        plan_add(plan, from, term);
    }
    add_step(plan, (struct gpuprof_step){value, from, GPUPROF_STEP_MAXIMUM});
}

/* Scratch values are numbered as they are first used, since some never are. */
static uint32_t final_number(const struct plan *plan, struct gpuprof_plan *header,
                             uint32_t *scratch, uint32_t value)
{
    uint32_t index = value & INDEX_MASK;

    switch (value >> KIND_SHIFT) {
    case VALUE_COUNTER:
        return index;
    case VALUE_SLOT:
        return header->plain_words + plan->slots.items[index];
    default:
        if (!scratch[index])
            scratch[index] = ++header->value_count;
        return scratch[index] - 1;
    }
}

int plan_finish(struct plan *plan, uint64_t plain_size, uint64_t budget,
                struct gpuprof_plan *header, struct buffer *out)
{
    uint32_t *scratch;

    if (plain_size / 8 + plan->slots.count > LIMIT_COUNTERS)
        return -EFBIG;
    *header = (struct gpuprof_plan){
        .plain_words = plain_size / 8,
        .shard_start = align_up(plain_size / 8, LINE_WORDS),
        .shard_stride = align_up(plan->slots.count + !plan->slots.count, LINE_WORDS),
        .shard_count = plan->slots.count ? MOST_SHARDS : 1,
        .slot_count = plan->slots.count,
        .value_count = plain_size / 8 + plan->slots.count,
        .step_count = plan->steps.count,
    };
    while ((uint64_t)(header->shard_count - 1) * header->shard_stride * 8 > budget)
        header->shard_count /= 2;

    scratch = plan->failed ? NULL : calloc((size_t)plan->scratch_count + 1, sizeof(*scratch));
    if (!scratch)
        return -ENOMEM;
    for (size_t i = 0; i < plan->steps.count; i++) {
        struct gpuprof_step *step = &plan->steps.items[i];

        step->from = final_number(plan, header, scratch, step->from);
        step->to = final_number(plan, header, scratch, step->to);
    }
    free(scratch);
    buffer_append(out, header, sizeof(*header));
    buffer_append(out, plan->steps.items, plan->steps.count * sizeof(*plan->steps.items));
    return buffer_status(out);
}

void plan_free(struct plan *plan)
{
    free(plan->slots.items);
    free(plan->steps.items);
}
