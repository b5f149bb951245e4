#include "profile/unit.h"

#include <errno.h>
#include <stdlib.h>

#include "base/limits.h"
#include "devlib/layout.h"
#include "profile/mapping.h"
#include "profile/names.h"

static void encode_entries(const struct set *entries, size_t alignment, struct buffer *out)
{
    for (size_t i = 0; i < entries->members.count; i++) {
        buffer_append_span(out, entries->members.items[i]);
        buffer_align(out, alignment);
    }
}

static void encode_records(const struct profile *profile, struct buffer *out)
{
    for (size_t i = 0; i < profile->records.count; i++) {
        const struct profile_record *from = &profile->records.items[i];
        struct gpuprof_record record = {
            .name_ref = from->name_ref,
            .hash = from->hash,
            .counter_count = from->counter_count,
            .bitmap_size = from->bitmap_size,
        };

        memcpy(record.value_sites, from->value_sites, sizeof(record.value_sites));
        buffer_append(out, &record, sizeof(record));
    }
}

int unit_encode(const struct profile *profile, const char *file_name, struct buffer *out)
{
    struct gpuprof_unit unit = {
        .version = GPUPROF_LAYOUT_VERSION,
        .magic = GPUPROF_UNIT_MAGIC,
        .raw_version = profile->version,
    };

    buffer_append_zeros(out, sizeof(unit));
    for (int part = 0; part < GPUPROF_PART_COUNT; part++) {
        unit.parts[part].offset = out->size;
        if (part == GPUPROF_PART_RECORDS)
            encode_records(profile, out);
        else if (part == GPUPROF_PART_NAMES)
            encode_entries(&profile->names, 1, out);
        else if (part == GPUPROF_PART_COVMAP)
            encode_entries(&profile->covmap, 8, out);
        else if (part == GPUPROF_PART_COVFUN)
            encode_entries(&profile->covfun, 8, out);
        else
            buffer_append_string(out, file_name);
        unit.parts[part].size = out->size - unit.parts[part].offset;
        buffer_align(out, 8);
    }
    if (out->failed)
        return -ENOMEM;
    memcpy(out->data, &unit, sizeof(unit));
    return out->size > LIMIT_IMAGE_SIZE ? -EFBIG : 0;
}

size_t unit_plain_size(const struct profile *profile)
{
    return profile->counters.count * sizeof(uint64_t) + align_up(profile->bitmap.count, 8);
}

static int decode_records(struct span records, struct profile *profile, struct fault *fault)
{
    uint64_t counters = 0, bitmap = 0;
    struct gpuprof_record from;
    int error = 0;

    for (size_t at = 0; span_read(records, at, &from, sizeof(from)); at += sizeof(from)) {
        if (!from.counter_count)
            return fault_set(fault, EINVAL, "a function has no counters");
        counters += from.counter_count;
        bitmap += from.bitmap_size;
    }
    if (counters + bitmap / 8 > LIMIT_COUNTERS)
        return fault_set(fault, EFBIG, "it has more than the limit of %llu counters",
                         (unsigned long long)LIMIT_COUNTERS);

    for (size_t at = 0; !error && span_read(records, at, &from, sizeof(from)); at += sizeof(from)) {
        struct profile_record record = {
            .name_ref = from.name_ref,
            .hash = from.hash,
            .counter_count = from.counter_count,
            .bitmap_size = from.bitmap_size,
        };

        memcpy(record.value_sites, from.value_sites, sizeof(record.value_sites));
        error = profile_append(profile, record, NULL, NULL, NULL);
    }
    return error;
}

int unit_decode(struct span bytes, struct profile *profile, struct span *file_name,
                struct fault *fault)
{
    struct span parts[GPUPROF_PART_COUNT];
    struct gpuprof_unit unit = {0};
    int error;

    if (span_uint(bytes, offsetof(struct gpuprof_unit, magic), 4) != GPUPROF_UNIT_MAGIC)
        return fault_set(fault, EINVAL, "its gpuprof table is damaged");
    if (span_uint(bytes, 0, 4) != GPUPROF_LAYOUT_VERSION)
        return fault_set(fault, ENOTSUP,
                         "its gpuprof table has the unknown version %u: update gpuprof",
                         (unsigned)span_uint(bytes, 0, 4));
    if (!span_read(bytes, 0, &unit, sizeof(unit)))
        return fault_set(fault, EINVAL, "its gpuprof table is cut short");
    for (int part = 0; part < GPUPROF_PART_COUNT; part++)
        if (!span_slice(bytes, unit.parts[part].offset, unit.parts[part].size, &parts[part]))
            return fault_set(fault, EINVAL, "its gpuprof table points outside itself");

    profile->version = unit.raw_version;
    *file_name = parts[GPUPROF_PART_FILE_NAME];
    error = profile_check_version(unit.raw_version, fault);
    if (!error)
        error = names_split(parts[GPUPROF_PART_NAMES], &profile->names, fault);
    if (!error)
        error = mapping_add(profile, parts[GPUPROF_PART_COVMAP], parts[GPUPROF_PART_COVFUN], fault);
    if (!error)
        error = decode_records(parts[GPUPROF_PART_RECORDS], profile, fault);
    if (!error && profile->records.count && !profile->names.members.count)
        return fault_set(fault, EINVAL, "its function names are missing");
    return error;
}

static bool plan_fits(const struct gpuprof_plan *plan, size_t plain_size, struct span steps,
                      struct span counts)
{
    uint64_t words = plan->shard_start + (uint64_t)plan->shard_count * plan->shard_stride;
    uint64_t known = (uint64_t)plan->plain_words + plan->slot_count;

    return plan->plain_words == plain_size / 8 && plan->shard_start >= plan->plain_words &&
           plan->slot_count <= plan->shard_stride && plan->shard_stride > 0 &&
           plan->shard_count > 0 && words <= counts.size / 8 &&
           plan->step_count <= steps.size / sizeof(struct gpuprof_step) &&
           plan->value_count >= known &&
           plan->value_count <= known + 2 * (uint64_t)plan->step_count;
}

static bool run_plan(const struct gpuprof_plan *plan, struct span steps, struct span counts,
                     uint64_t *values)
{
    uint64_t *slots = values + plan->plain_words;
    struct gpuprof_step step = {0};

    span_read(counts, 0, values, plan->plain_words * sizeof(uint64_t));
    for (size_t shard = 0; shard < plan->shard_count; shard++) {
        const uint8_t *words = counts.data + (plan->shard_start + shard * plan->shard_stride) * 8;

        for (size_t slot = 0; slot < plan->slot_count; slot++)
            slots[slot] += span_uint(span_of(words + slot * 8, 8), 0, 8);
    }
    for (size_t i = 0; i < plan->step_count; i++) {
        span_read(steps, i * sizeof(step), &step, sizeof(step));
        if (step.to >= plan->value_count || step.from >= plan->value_count)
            return false;
        if (step.factor != GPUPROF_STEP_MAXIMUM)
            values[step.to] += (uint64_t)step.factor * values[step.from];
        else if ((int64_t)values[step.from] > (int64_t)values[step.to])
            values[step.to] = values[step.from];
    }
    return true;
}

static int evaluate_plan(struct profile *profile, struct span bytes, struct span counts,
                         struct fault *fault)
{
    struct span steps = span_skip(bytes, sizeof(struct gpuprof_plan));
    struct gpuprof_plan plan;
    uint64_t *values;
    bool valid;

    if (!span_read(bytes, 0, &plan, sizeof(plan)) ||
        !plan_fits(&plan, unit_plain_size(profile), steps, counts))
        return fault_set(fault, EINVAL, "its counter plan does not fit its counters");
    values = calloc((size_t)plan.value_count + 1, sizeof(*values));
    if (!values)
        return -ENOMEM;
    valid = run_plan(&plan, steps, counts, values);
    /* While a kernel runs, a counter that is a difference of slots may be below zero. */
    for (size_t i = 0; valid && i < profile->counters.count; i++)
        profile->counters.items[i] = values[i] >> 63 ? 0 : values[i];
    free(values);
    return valid ? 0 : fault_set(fault, EINVAL, "its counter plan is damaged");
}

int unit_evaluate(struct profile *profile, struct span plan, struct span counts,
                  struct fault *fault)
{
    size_t counter_bytes = profile->counters.count * sizeof(uint64_t);

    if (!span_read(counts, 0, profile->counters.items, counter_bytes) ||
        !span_read(counts, counter_bytes, profile->bitmap.items, profile->bitmap.count))
        return fault_set(fault, EINVAL, "it has fewer counters than its functions claim");
    return plan.size ? evaluate_plan(profile, plan, counts, fault) : 0;
}
