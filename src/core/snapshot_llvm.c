/* Reading counters that lie in one of LLVM's own layouts. */
#include <errno.h>

#include "core/snapshot.h"
#include "profile/mapping.h"
#include "profile/names.h"
#include "profile/sections.h"

/* Start and stop addresses. The short form has no uniform counters. */
struct llvm_table {
    struct extent names, counters, records, uniform;
    uint64_t version_address;
};

struct reading {
    const struct survey *survey;
    const struct device *device;
    struct fault *fault;
    struct snapshot_part *part;
    uint64_t version;
    struct buffer records, counters, uniform, bitmap, names;
};

static int read_table(struct reading *reading, struct llvm_table *table)
{
    struct extent *extents[] = {&table->names, &table->counters, &table->records, &table->uniform};
    struct buffer bytes = {0};
    struct extent found;
    int error = snapshot_copy_symbol(reading->device, buffer_string(&reading->survey->table), "",
                                     &found, &bytes, reading->fault);
    size_t pointers = bytes.size / 8;

    if (!error && bytes.size != 7 * 8 && bytes.size != 9 * 8)
        error = fault_set(reading->fault, ENOTSUP,
                          "its section table has %zu bytes, which is no known layout", bytes.size);
    for (size_t i = 0; !error && i < pointers / 2; i++) {
        extents[i]->address = span_uint(buffer_span(&bytes), 16 * i, 8);
        extents[i]->size = span_uint(buffer_span(&bytes), 16 * i + 8, 8) - extents[i]->address;
    }
    if (!error)
        table->version_address = span_uint(buffer_span(&bytes), bytes.size - 8, 8);
    buffer_free(&bytes);
    if (!error && !reading->version && table->version_address)
        error = reading->device->copy(reading->device, &reading->version,
                                      (struct extent){table->version_address, 8}, reading->fault);
    return error;
}

static struct extent loaded(const struct reading *reading, struct extent in_file)
{
    return (struct extent){in_file.address + reading->device->load_bias, in_file.size};
}

static int copy_section(struct reading *reading, struct extent from, struct buffer *bytes,
                        struct section *section)
{
    int error = snapshot_copy(reading->device, from, bytes, reading->fault);

    *section = (struct section){from.address, buffer_span(bytes)};
    return error;
}

static int note_bitmap(struct reading *reading, struct extent bitmap)
{
    return !bitmap.size || array_push(&reading->part->bitmaps, bitmap) ? 0 : -ENOMEM;
}

static int read_sections(struct reading *reading)
{
    const struct survey *survey = reading->survey;
    struct sections sections = {.names = buffer_span(&survey->names)};
    struct extent bitmap = loaded(reading, survey->bitmap);
    struct llvm_table table = {0};
    int error = 0;

    if (!survey->records.size || (survey->table.size && !reading->version))
        error = read_table(reading, &table);
    if (survey->records.size) {
        error = error == -ENOENT ? 0 : error;
        table.records = loaded(reading, survey->records);
        table.counters = loaded(reading, survey->counters);
        table.uniform = loaded(reading, survey->uniform);
    }
    if (!error && !sections.names.size) {
        error = snapshot_copy(reading->device, table.names, &reading->names, reading->fault);
        sections.names = buffer_span(&reading->names);
    }
    if (!error)
        error = copy_section(reading, table.records, &reading->records, &sections.records);
    if (!error)
        error = copy_section(reading, table.counters, &reading->counters, &sections.counters);
    if (!error)
        error = copy_section(reading, table.uniform, &reading->uniform, &sections.uniform);
    if (!error)
        error = copy_section(reading, bitmap, &reading->bitmap, &sections.bitmap);
    if (!error)
        error = note_bitmap(reading, bitmap);
    if (error)
        return error;

    sections.version =
        reading->version ? reading->version : llvm_record_guess_format(sections.records.bytes);
    return sections_decode(&sections, &reading->part->profile, reading->fault);
}

/* Leaves `bytes` empty if the symbol is absent and not `needed`. */
static int read_array(struct reading *reading, const char *prefix, const char *function,
                      size_t size, bool needed, struct buffer *bytes, struct extent *found)
{
    int error =
        snapshot_copy_symbol(reading->device, prefix, function, found, bytes, reading->fault);

    if (error == -ENOENT && !needed)
        return 0;
    if (error == -ENOENT || (!error && (!size || bytes->size < size)))
        return fault_set(reading->fault, EINVAL, "%s%s is missing or too small", prefix, function);
    return error;
}

static int read_function(struct reading *reading, const char *function)
{
    struct profile *profile = &reading->part->profile;
    struct profile_record record;
    struct extent found;
    uint32_t format;
    size_t size;
    int error = snapshot_copy_symbol(reading->device, LLVM_RECORD_PREFIX, function, &found,
                                     &reading->records, reading->fault);

    if (error)
        return error == -ENOENT ? 0 : error;
    if (!profile->version) {
        profile->version = reading->version
                               ? reading->version
                               : llvm_record_guess_format(buffer_span(&reading->records));
        error = profile_check_version(profile->version, reading->fault);
        if (error)
            return error;
    }
    format = PROFILE_FORMAT(profile->version);
    if (reading->records.size != llvm_record_size(format))
        return fault_set(reading->fault, EINVAL, "its records are not of raw version %u's size",
                         format);
    record = llvm_record_decode(buffer_span(&reading->records), format).fields;
    size = record.counter_count * sizeof(uint64_t);

    error =
        read_array(reading, LLVM_COUNTERS_PREFIX, function, size, true, &reading->counters, &found);
    if (!error && format >= 11)
        error = read_array(reading, LLVM_UNIFORM_PREFIX, function, size, false, &reading->uniform,
                           &found);
    if (!error && record.bitmap_size) {
        error = read_array(reading, LLVM_BITMAP_PREFIX, function, record.bitmap_size, true,
                           &reading->bitmap, &found);
        if (!error)
            error = note_bitmap(reading, found);
    }
    return error ? error
                 : profile_append(profile, record, reading->counters.data,
                                  reading->uniform.size ? reading->uniform.data : NULL,
                                  reading->bitmap.data);
}

static int read_symbols(struct reading *reading)
{
    const struct survey *survey = reading->survey;
    struct profile *profile = &reading->part->profile;
    struct extent found;
    int error = 0;

    if (!reading->version) { /* The image may have been PTX, whose values a survey does not read. */
        error = snapshot_copy_symbol(reading->device, LLVM_VERSION_SYMBOL, "", &found,
                                     &reading->records, reading->fault);
        reading->version = span_uint(buffer_span(&reading->records), 0, 8);
    }
    for (size_t i = 0; (!error || error == -ENOENT) && i < survey->name_symbols.members.count;
         i++) {
        error = snapshot_copy_symbol(reading->device, set_string(&survey->name_symbols, i), "",
                                     &found, &reading->names, reading->fault);
        if (!error)
            error = names_split(buffer_span(&reading->names), &profile->names, reading->fault);
    }
    for (size_t i = 0; (!error || error == -ENOENT) && i < survey->functions.members.count; i++)
        error = read_function(reading, set_string(&survey->functions, i));

    if (!error && !profile->records.count)
        return -ENOENT;
    if (!error && !profile->names.members.count)
        return fault_set(reading->fault, EINVAL,
                         "its function names (" LLVM_NAMES_PREFIX ") are missing");
    return error;
}

int snapshot_read_llvm(struct snapshot_part *part, const struct survey *survey,
                       const struct device *device, struct fault *fault)
{
    struct reading reading = {survey, device, fault, part, .version = survey->version};
    int error = survey->records.size || survey->table.size ? read_sections(&reading) : -ENOENT;

    if (error == -ENOENT && survey->functions.members.count)
        error = read_symbols(&reading);
    if (!error)
        error = mapping_add(&part->profile, buffer_span(&survey->covmap),
                            buffer_span(&survey->covfun), fault);
    buffer_append_span(&part->file_name, buffer_span(&survey->file_name));

    buffer_free(&reading.records);
    buffer_free(&reading.counters);
    buffer_free(&reading.uniform);
    buffer_free(&reading.bitmap);
    buffer_free(&reading.names);
    return error ? error : buffer_status(&part->file_name);
}
