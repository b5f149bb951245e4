#include "profile/sections.h"

#include <errno.h>

#include "profile/names.h"

/* Where the fields lie. Version 11 inserted the uniform pointer, and put the wave size in padding.
 */
enum {
    AT_NAME = 0,
    AT_HASH = 8,
    AT_COUNTERS = 16,
    AT_UNIFORM = 24,
    /* From here on, add shift(). */
    AT_BITMAP = 24,
    AT_FUNCTION = 32,
    AT_COUNTER_COUNT = 48,
    AT_VALUE_SITES = 52,
    AT_WAVE_SIZE = 58,
    AT_BITMAP_SIZE = 60,
    AT_END = 64,
};

static size_t shift(uint32_t format)
{
    return format >= 11 ? 8 : 0;
}

size_t llvm_record_size(uint32_t format)
{
    return AT_END + shift(format);
}

struct llvm_record llvm_record_decode(struct span bytes, uint32_t format)
{
    struct span late = span_skip(bytes, shift(format));
    struct llvm_record record = {
        .fields.name_ref = span_uint(bytes, AT_NAME, 8),
        .fields.hash = span_uint(bytes, AT_HASH, 8),
        .fields.counter_count = span_uint(late, AT_COUNTER_COUNT, 4),
        .fields.bitmap_size = span_uint(late, AT_BITMAP_SIZE, 4),
        .counters = span_uint(bytes, AT_COUNTERS, 8),
        .bitmap = span_uint(late, AT_BITMAP, 8),
    };

    span_read(late, AT_VALUE_SITES, record.fields.value_sites, sizeof(record.fields.value_sites));
    if (format >= 11) {
        record.uniform = span_uint(bytes, AT_UNIFORM, 8);
        record.fields.wave_size = span_uint(late, AT_WAVE_SIZE, 2);
    }
    return record;
}

void llvm_record_encode(const struct llvm_record *record, uint32_t format, uint8_t *bytes)
{
    const struct profile_record *fields = &record->fields;
    uint8_t *late = bytes + shift(format);

    memset(bytes, 0, llvm_record_size(format));
    memcpy(bytes + AT_NAME, &fields->name_ref, 8);
    memcpy(bytes + AT_HASH, &fields->hash, 8);
    memcpy(bytes + AT_COUNTERS, &record->counters, 8);
    memcpy(late + AT_BITMAP, &record->bitmap, 8);
    memcpy(late + AT_FUNCTION, &record->function, 8);
    memcpy(late + AT_COUNTER_COUNT, &fields->counter_count, 4);
    memcpy(late + AT_VALUE_SITES, fields->value_sites, sizeof(fields->value_sites));
    memcpy(late + AT_BITMAP_SIZE, &fields->bitmap_size, 4);
    if (format >= 11) {
        memcpy(bytes + AT_UNIFORM, &record->uniform, 8);
        memcpy(late + AT_WAVE_SIZE, &fields->wave_size, 2);
    }
}

uint32_t llvm_record_guess_format(struct span records)
{
    const size_t old_size = llvm_record_size(10);

    if (records.size % old_size)
        return 11;
    for (size_t at = 0; at < records.size; at += old_size)
        if (!span_uint(records, at + AT_COUNTER_COUNT, 4))
            return records.size % llvm_record_size(11) ? 10 : 11;
    return 10;
}

/* Clang 23 stores absolute pointers on NVPTX; everywhere else they are relative. */
static const uint8_t *follow(const struct section *section, uint64_t record_address,
                             uint64_t pointer, uint64_t size)
{
    struct span part;

    if (span_slice(section->bytes, record_address + pointer - section->address, size, &part) ||
        span_slice(section->bytes, pointer - section->address, size, &part))
        return part.data;
    return NULL;
}

static int decode_record(const struct sections *sections, size_t offset, struct profile *profile,
                         struct fault *fault)
{
    struct llvm_record record = llvm_record_decode(span_skip(sections->records.bytes, offset),
                                                   PROFILE_FORMAT(sections->version));
    uint64_t address = sections->records.address + offset;
    uint64_t size = record.fields.counter_count * sizeof(uint64_t);
    const uint8_t *counters = follow(&sections->counters, address, record.counters, size);
    const uint8_t *uniform = NULL, *bitmap = NULL;

    if (!size || !counters)
        return fault_set(fault, EINVAL, "a function's counters lie outside the counter section");
    if (record.uniform)
        uniform = follow(&sections->uniform, address, record.uniform, size);
    if (record.fields.bitmap_size) {
        bitmap = follow(&sections->bitmap, address, record.bitmap, record.fields.bitmap_size);
        if (!bitmap)
            return fault_set(fault, EINVAL, "a function's MC/DC bitmap cannot be found");
    }
    /* Records that overlap would count twice, and could make a small input fill the memory. */
    if (profile->counters.count * sizeof(uint64_t) + size > sections->counters.bytes.size ||
        profile->bitmap.count + record.fields.bitmap_size > sections->bitmap.bytes.size)
        return fault_set(fault, EINVAL, "its functions claim more counters than it has");
    return profile_append(profile, record.fields, counters, uniform, bitmap);
}

int sections_decode(const struct sections *sections, struct profile *profile, struct fault *fault)
{
    size_t record_size = llvm_record_size(PROFILE_FORMAT(sections->version));
    int error = profile_check_version(sections->version, fault);

    if (error)
        return error;
    if (sections->records.bytes.size % record_size)
        return fault_set(fault, EINVAL, "its records are not of raw version %u's size",
                         PROFILE_FORMAT(sections->version));

    profile->version = sections->version;
    error = names_split(sections->names, &profile->names, fault);
    if (!error && sections->records.bytes.size && !profile->names.members.count)
        return fault_set(fault, EINVAL,
                         "its function names are missing (linked with --gc-sections?)");
    for (size_t offset = 0; offset < sections->records.bytes.size && !error; offset += record_size)
        error = decode_record(sections, offset, profile, fault);
    return error;
}
