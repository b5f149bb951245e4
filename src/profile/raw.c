#include "profile/raw.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "profile/call_targets.h"
#include "profile/names.h"
#include "profile/sections.h"

#define RAW_MAGIC UINT64_C(0xff6c70726f667281)
#define STAMP_PREFIX "gpuprof-stamp-1"

/* The words of version 11's header. Version 10 lacks the three about uniform counters. */
enum header_field {
    MAGIC,
    VERSION_WORD,
    BINARY_IDS_SIZE,
    RECORD_COUNT,
    PADDING_BEFORE_COUNTERS,
    COUNTER_COUNT,
    PADDING_AFTER_COUNTERS,
    BITMAP_SIZE,
    PADDING_AFTER_BITMAP,
    UNIFORM_COUNT,
    PADDING_AFTER_UNIFORM,
    UNIFORM_DELTA,
    NAMES_SIZE,
    COUNTERS_DELTA,
    BITMAP_DELTA,
    NAMES_DELTA,
    VTABLE_COUNT,
    VTABLE_NAMES_SIZE,
    LAST_VALUE_KIND,
    HEADER_FIELDS,
};

#define VTABLE_RECORD_SIZE 24
#define VALUE_KIND_CALL_TARGET 0

static bool has_field(uint32_t format, int field)
{
    return format >= 11 || field < UNIFORM_COUNT || field > UNIFORM_DELTA;
}

static uint32_t value_kind_count(const struct profile_record *record)
{
    uint32_t count = 0;

    for (int kind = 0; kind < PROFILE_VALUE_KINDS; kind++)
        count += record->value_sites[kind] > 0;
    return count;
}

/* A site's number of values is one byte. Those that are dropped are the rarest. */
static void write_call_targets(struct call_targets targets, uint16_t site_count, struct buffer *out)
{
    size_t sizes = out->size;

    buffer_append_zeros(out, align_up(site_count, 8));
    for (size_t i = 0; i < targets.count && !out->failed; i++) {
        const struct call_target *target = &targets.items[i];

        if (target->site < site_count && out->data[sizes + target->site] < UINT8_MAX) {
            out->data[sizes + target->site]++;
            buffer_append(out, (uint64_t[]){target->target, target->count}, 16);
        }
    }
}

/* Sites without data make the file invalid, and dropping the sites makes -fprofile-use warn. */
static void write_values(const struct profile_record *record, const struct call_targets *targets,
                         struct buffer *out)
{
    uint32_t header[2] = {0, value_kind_count(record)};
    size_t start = out->size;

    if (!header[1])
        return;
    buffer_append(out, header, sizeof(header));
    for (uint32_t kind = 0; kind < PROFILE_VALUE_KINDS; kind++) {
        if (!record->value_sites[kind])
            continue;
        buffer_append(out, (uint32_t[]){kind, record->value_sites[kind]}, 8);
        write_call_targets(kind == VALUE_KIND_CALL_TARGET ? call_targets_of(targets, record)
                                                          : (struct call_targets){0},
                           record->value_sites[kind], out);
    }
    header[0] = out->size - start;
    if (!out->failed)
        memcpy(out->data + start, header, sizeof(header));
}

static void write_records(const struct profile *profile, uint32_t format, const uint64_t *header,
                          bool with_addresses, struct buffer *out)
{
    size_t size = llvm_record_size(format);
    uint8_t *bytes = buffer_extend(out, profile->records.count * size);

    for (size_t i = 0; bytes && i < profile->records.count; i++) {
        struct llvm_record record = {.fields = profile->records.items[i]};
        uint64_t counters = record.fields.first_counter * sizeof(uint64_t) - i * size;

        record.counters = header[COUNTERS_DELTA] + counters;
        record.uniform = header[UNIFORM_COUNT] ? header[UNIFORM_DELTA] + counters : 0;
        record.bitmap = header[BITMAP_DELTA] + record.fields.first_bitmap_byte - i * size;
        /* LLVM takes a call's target for an address, and looks for the record that has it. */
        record.function = with_addresses ? record.fields.name_ref : 0;
        llvm_record_encode(&record, format, bytes + i * size);
    }
}

static void write_names(const struct profile *profile, const struct raw_stamp *stamp,
                        struct buffer *names)
{
    char text[128];

    for (size_t i = 0; i < profile->names.members.count; i++)
        buffer_append_span(names, profile->names.members.items[i]);
    if (stamp) {
        snprintf(text, sizeof(text),
                 STAMP_PREFIX " %016" PRIx64 " %016" PRIx64 " %016" PRIx64 " %08" PRIx32,
                 stamp->created_ns, stamp->written_ns, stamp->job, stamp->unfinished);
        names_append_blob(names, span_of_string(text));
    }
}

int raw_write(const struct profile *profile, uint32_t format, const struct raw_stamp *stamp,
              struct buffer *out)
{
    uint64_t header[HEADER_FIELDS] = {
        [MAGIC] = RAW_MAGIC,
        [VERSION_WORD] = PROFILE_FLAGS(profile->version) | format,
        [RECORD_COUNT] = profile->records.count,
        [COUNTER_COUNT] = profile->counters.count,
        [BITMAP_SIZE] = profile->bitmap.count,
        [PADDING_AFTER_BITMAP] = align_up(profile->bitmap.count, 8) - profile->bitmap.count,
        [UNIFORM_COUNT] = format >= 11 ? profile->uniform.count : 0,
        [LAST_VALUE_KIND] = PROFILE_VALUE_KINDS - 1,
    };
    struct call_targets targets = {0};
    struct buffer names = {0};

    out->failed |= call_targets_read(&targets, profile) != 0;
    /* Pointers are as if the file were loaded into memory as it is. */
    header[COUNTERS_DELTA] = header[RECORD_COUNT] * llvm_record_size(format);
    header[BITMAP_DELTA] = header[COUNTERS_DELTA] + header[COUNTER_COUNT] * sizeof(uint64_t);
    if (header[UNIFORM_COUNT])
        header[UNIFORM_DELTA] = header[BITMAP_DELTA] + align_up(header[BITMAP_SIZE], 8);
    write_names(profile, stamp, &names);
    header[NAMES_SIZE] = names.size;

    for (int field = 0; field < HEADER_FIELDS; field++)
        if (has_field(format, field))
            buffer_append(out, &header[field], sizeof(uint64_t));
    write_records(profile, format, header, targets.count > 0, out);
    buffer_append(out, profile->counters.items, header[COUNTER_COUNT] * sizeof(uint64_t));
    buffer_append(out, profile->bitmap.items, header[BITMAP_SIZE]);
    buffer_align(out, 8);
    buffer_append(out, profile->uniform.items, header[UNIFORM_COUNT] * sizeof(uint64_t));
    buffer_append_span(out, buffer_span(&names));
    buffer_align(out, 8);
    for (size_t i = 0; i < profile->records.count; i++)
        write_values(&profile->records.items[i], &targets, out);

    out->failed |= names.failed;
    buffer_free(&names);
    free(targets.items);
    return buffer_status(out);
}

uint64_t raw_version(struct span file)
{
    return span_uint(file, 0, 8) == RAW_MAGIC ? span_uint(file, 8, 8) : 0;
}

struct span raw_build_id(struct span file)
{
    struct span ids = {0}, id = {0};
    size_t header_size = 0;

    for (int field = 0; field < HEADER_FIELDS; field++)
        header_size += has_field(PROFILE_FORMAT(raw_version(file)), field) ? 8 : 0;
    span_slice(file, header_size, span_uint(file, BINARY_IDS_SIZE * sizeof(uint64_t), 8), &ids);
    span_slice(ids, 8, span_uint(ids, 0, 8), &id);
    return id;
}

static bool take_items(struct span *rest, uint64_t count, size_t item_size, struct span *part)
{
    return count <= rest->size / item_size && span_take(rest, count * item_size, part);
}

static bool skip(struct span *rest, uint64_t size)
{
    return span_take(rest, size, &(struct span){0});
}

static bool take_sections(struct span *rest, struct sections *sections)
{
    uint32_t format = PROFILE_FORMAT(sections->version);
    uint64_t header[HEADER_FIELDS] = {0};
    struct span unused;

    for (int field = 0; field < HEADER_FIELDS; field++)
        if (has_field(format, field) && !(span_read(*rest, 0, &header[field], 8) && skip(rest, 8)))
            return false;
    sections->counters.address = header[COUNTERS_DELTA];
    sections->bitmap.address = header[BITMAP_DELTA];
    sections->uniform.address = header[UNIFORM_DELTA];

    return skip(rest, header[BINARY_IDS_SIZE]) &&
           take_items(rest, header[RECORD_COUNT], llvm_record_size(format),
                      &sections->records.bytes) &&
           skip(rest, header[PADDING_BEFORE_COUNTERS]) &&
           take_items(rest, header[COUNTER_COUNT], 8, &sections->counters.bytes) &&
           skip(rest, header[PADDING_AFTER_COUNTERS]) &&
           span_take(rest, header[BITMAP_SIZE], &sections->bitmap.bytes) &&
           skip(rest, header[PADDING_AFTER_BITMAP]) &&
           take_items(rest, header[UNIFORM_COUNT], 8, &sections->uniform.bytes) &&
           skip(rest, header[PADDING_AFTER_UNIFORM]) &&
           span_take(rest, header[NAMES_SIZE], &sections->names) &&
           skip(rest, -header[NAMES_SIZE] % 8) &&
           take_items(rest, header[VTABLE_COUNT], VTABLE_RECORD_SIZE, &unused) &&
           skip(rest, header[VTABLE_NAMES_SIZE]) && skip(rest, -header[VTABLE_NAMES_SIZE] % 8);
}

/* The stamp is the last blob. Takes it off the end of `names`. */
static void take_stamp(struct span *names, struct raw_stamp *stamp)
{
    const size_t text_size =
        strlen(STAMP_PREFIX) + 3 * strlen(" 0123456789abcdef") + strlen(" 01234567");
    const size_t blob_size = text_size + 2;
    char text[128] = "", *at = text + strlen(STAMP_PREFIX);
    struct span joined;

    if (names->size < blob_size ||
        !names_blob_text(span_skip(*names, names->size - blob_size), &joined) ||
        joined.size != text_size || !span_starts_with(joined, STAMP_PREFIX))
        return;
    span_read(joined, 0, text, text_size);
    stamp->created_ns = strtoull(at, &at, 16);
    stamp->written_ns = strtoull(at, &at, 16);
    stamp->job = strtoull(at, &at, 16);
    stamp->unfinished = strtoull(at, &at, 16);
    names->size -= blob_size;
}

/* Right for our own files, which is all that matters: no other has a stamp. */
static uint64_t end_of_names(struct span start)
{
    uint32_t format = PROFILE_FORMAT(raw_version(start));
    uint64_t header[HEADER_FIELDS] = {0}, size = 0;

    for (int field = 0; field < HEADER_FIELDS; field++) {
        if (has_field(format, field)) {
            header[field] = span_uint(start, size, 8);
            size += 8;
        }
    }
    return size + header[RECORD_COUNT] * llvm_record_size(format) +
           (header[COUNTER_COUNT] + header[UNIFORM_COUNT]) * sizeof(uint64_t) +
           header[BITMAP_SIZE] + header[PADDING_AFTER_BITMAP] + header[NAMES_SIZE];
}

int raw_read_stamp(const char *path, struct raw_stamp *stamp)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC), error = 0;
    uint8_t header[HEADER_FIELDS * sizeof(uint64_t)] = {0}, tail[128] = {0};
    struct span start = span_of(header, sizeof(header));

    *stamp = (struct raw_stamp){0};
    if (fd < 0)
        return -errno;
    if (pread(fd, header, sizeof(header), 0) < 0 ||
        (raw_version(start) &&
         pread(fd, tail, sizeof(tail), (off_t)(end_of_names(start) - sizeof(tail))) < 0))
        error = -errno;
    else
        take_stamp(&(struct span){tail, sizeof(tail)}, stamp);
    close(fd);
    return error;
}

static bool skip_values(struct span *rest, const struct profile *profile)
{
    for (size_t i = 0; i < profile->records.count; i++) {
        uint64_t size = span_uint(*rest, 0, 4);

        if (value_kind_count(&profile->records.items[i]) && (size < 8 || !skip(rest, size)))
            return false;
    }
    while (rest->size && rest->data[0] == 0)
        skip(rest, 1);
    return true;
}

int raw_read(struct span *rest, struct profile *profile, struct raw_stamp *stamp,
             struct fault *fault)
{
    struct sections sections = {.version = raw_version(*rest)};
    int error;

    *stamp = (struct raw_stamp){0};
    if (!sections.version)
        return fault_set(fault, EINVAL, "it is not an LLVM raw profile");
    error = profile_check_version(sections.version, fault);
    if (error)
        return error;
    if (!take_sections(rest, &sections))
        return fault_set(fault, EINVAL, "it is cut short");
    take_stamp(&sections.names, stamp);
    error = sections_decode(&sections, profile, fault);
    if (!error && !skip_values(rest, profile))
        return fault_set(fault, EINVAL, "its value data is cut short");
    return error;
}
