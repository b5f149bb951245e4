#include "profile/profile.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/limits.h"

int profile_check_version(uint64_t version, struct fault *fault)
{
    static const struct {
        unsigned bit;
        const char *what;
    } refused[] = {
        {59, "debug-info correlation"},
        {60, "one-byte counters"},
        {62, "memory profiling"},
        {63, "temporal profiling"},
    };

    if (PROFILE_FORMAT(version) != 10 && PROFILE_FORMAT(version) != 11)
        return fault_set(fault, ENOTSUP,
                         "raw profile version %" PRIu32 " is not supported (10 and 11 are)",
                         PROFILE_FORMAT(version));
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        if (version >> refused[i].bit & 1)
            return fault_set(fault, ENOTSUP, "profiles with %s are not supported", refused[i].what);
    if (PROFILE_FLAGS(version) << 9)
        return fault_set(fault, ENOTSUP, "the profile version %#" PRIx64 " has unknown flags",
                         version);
    return 0;
}

static bool has_uniform(const struct profile *profile)
{
    return profile->uniform.count > 0;
}

static int reserve(struct profile *profile, size_t records, size_t counters, size_t bitmap,
                   bool uniform)
{
    size_t all_counters = profile->counters.count + counters;

    if (profile->records.count + records > LIMIT_FUNCTIONS || all_counters > LIMIT_COUNTERS ||
        profile->bitmap.count + bitmap > LIMIT_IMAGE_SIZE)
        return -EFBIG;
    if (!array_reserve(&profile->records, records) ||
        !array_reserve(&profile->counters, counters) || !array_reserve(&profile->bitmap, bitmap))
        return -ENOMEM;
    if ((uniform || has_uniform(profile)) &&
        !array_reserve(&profile->uniform, all_counters - profile->uniform.count))
        return -ENOMEM;
    return 0;
}

static void fill(void *items, size_t first, const void *from, size_t count, size_t item_size)
{
    if (count && from)
        memcpy((char *)items + first * item_size, from, count * item_size);
    else if (count)
        memset((char *)items + first * item_size, 0, count * item_size);
}

static void start_uniform(struct profile *profile)
{
    fill(profile->uniform.items, profile->uniform.count, NULL,
         profile->counters.count - profile->uniform.count, sizeof(uint64_t));
    profile->uniform.count = profile->counters.count;
}

static void append_reserved(struct profile *profile, struct profile_record record,
                            const void *counters, const void *uniform, const void *bitmap)
{
    record.first_counter = profile->counters.count;
    record.first_bitmap_byte = profile->bitmap.count;
    profile->records.items[profile->records.count++] = record;

    if (uniform || has_uniform(profile)) {
        start_uniform(profile);
        fill(profile->uniform.items, record.first_counter, uniform, record.counter_count,
             sizeof(uint64_t));
        profile->uniform.count += record.counter_count;
    }
    fill(profile->counters.items, record.first_counter, counters, record.counter_count,
         sizeof(uint64_t));
    profile->counters.count += record.counter_count;
    fill(profile->bitmap.items, record.first_bitmap_byte, bitmap, record.bitmap_size, 1);
    profile->bitmap.count += record.bitmap_size;
}

int profile_append(struct profile *profile, struct profile_record record, const void *counters,
                   const void *uniform, const void *bitmap)
{
    int error = reserve(profile, 1, record.counter_count, record.bitmap_size, uniform);

    if (!error)
        append_reserved(profile, record, counters, uniform, bitmap);
    return error;
}

static uint64_t record_key(const struct profile_record *record)
{
    return hash_mix(record->name_ref, record->hash);
}

static struct profile_record *find(struct profile *profile, const struct profile_record *wanted)
{
    struct table_search search = table_search(&profile->index, record_key(wanted));
    uint32_t position;

    while (table_next(&search, &position)) {
        struct profile_record *record = &profile->records.items[position];

        if (record->name_ref == wanted->name_ref && record->hash == wanted->hash &&
            record->counter_count == wanted->counter_count &&
            record->bitmap_size == wanted->bitmap_size)
            return record;
    }
    return NULL;
}

static void index_records(struct profile *profile)
{
    for (size_t i = profile->index.count; i < profile->records.count; i++)
        table_insert(&profile->index, record_key(&profile->records.items[i]), i);
}

/* No count reaches 2^63, so a sum that does was a difference that went below zero. */
static void add_counts(uint64_t *to, const uint64_t *from, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t sum = to[i] + from[i];

        to[i] = sum >> 63 ? 0 : sum;
    }
}

static void add_record(struct profile *profile, const struct profile *other,
                       const struct profile_record *from)
{
    struct profile_record *to = find(profile, from);

    if (!to) {
        append_reserved(profile, *from, NULL, NULL, NULL);
        index_records(profile);
        to = &profile->records.items[profile->records.count - 1];
    }
    add_counts(profile->counters.items + to->first_counter,
               other->counters.items + from->first_counter, from->counter_count);
    if (has_uniform(other)) {
        start_uniform(profile);
        add_counts(profile->uniform.items + to->first_counter,
                   other->uniform.items + from->first_counter, from->counter_count);
    }
    for (uint32_t i = 0; i < from->bitmap_size; i++)
        profile->bitmap.items[to->first_bitmap_byte + i] |=
            other->bitmap.items[from->first_bitmap_byte + i];
    if (from->wave_size)
        to->wave_size = from->wave_size;
}

int profile_add(struct profile *profile, const struct profile *other)
{
    int error = reserve(profile, other->records.count, other->counters.count, other->bitmap.count,
                        has_uniform(other));

    if (error)
        return error;
    if (!table_reserve(&profile->index,
                       profile->records.count - profile->index.count + other->records.count) ||
        set_add_all(&profile->names, &other->names) ||
        set_add_all(&profile->covmap, &other->covmap) ||
        set_add_all(&profile->covfun, &other->covfun))
        return -ENOMEM;

    if (!profile->version)
        profile->version = other->version;
    index_records(profile);
    for (size_t i = 0; i < other->records.count; i++)
        add_record(profile, other, &other->records.items[i]);
    return 0;
}

static void add_multiple(struct profile *profile, const struct profile *other, uint64_t factor)
{
    for (size_t i = 0; i < other->counters.count && i < profile->counters.count; i++)
        profile->counters.items[i] += factor * other->counters.items[i];
    for (size_t i = 0; i < other->uniform.count && i < profile->uniform.count; i++)
        profile->uniform.items[i] += factor * other->uniform.items[i];
}

void profile_subtract(struct profile *profile, const struct profile *earlier)
{
    add_multiple(profile, earlier, UINT64_MAX);
}

void profile_restore(struct profile *profile, const struct profile *earlier)
{
    add_multiple(profile, earlier, 1);
}

void profile_free(struct profile *profile)
{
    free(profile->records.items);
    free(profile->counters.items);
    free(profile->uniform.items);
    free(profile->bitmap.items);
    set_free(&profile->names);
    set_free(&profile->covmap);
    set_free(&profile->covfun);
    table_free(&profile->index);
    *profile = (struct profile){0};
}
