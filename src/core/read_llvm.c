#include "core/read_llvm.h"

#include <errno.h>

#include "profile/mapping.h"
#include "profile/names.h"
#include "profile/sections.h"

/* Start and stop addresses. The short form has no uniform counters. */
struct llvm_table {
    struct extent names, counters, records, uniform;
    uint64_t version_address;
};

struct reader {
    const struct survey *survey;
    const struct device *device;
    struct fault *fault;
    struct reading_part *part;
    uint64_t version;
    struct buffer records, counters, uniform, bitmap, names;
};

static int read_table(struct reader *reader, struct llvm_table *table)
{
    struct extent *extents[] = {&table->names, &table->counters, &table->records, &table->uniform};
    struct buffer bytes = {0};
    struct extent found;
    int error = device_copy_symbol(reader->device, buffer_string(&reader->survey->table), "",
                                   &found, &bytes, reader->fault);
    size_t pointers = bytes.size / 8;

    if (!error && bytes.size != 7 * 8 && bytes.size != 9 * 8)
        error = fault_set(reader->fault, ENOTSUP,
                          "its section table has %zu bytes, which is no known layout", bytes.size);
    for (size_t i = 0; !error && i < pointers / 2; i++) {
        extents[i]->address = span_uint(buffer_span(&bytes), 16 * i, 8);
        extents[i]->size = span_uint(buffer_span(&bytes), 16 * i + 8, 8) - extents[i]->address;
    }
    if (!error)
        table->version_address = span_uint(buffer_span(&bytes), bytes.size - 8, 8);
    buffer_free(&bytes);
    if (!error && !reader->version && table->version_address)
        error = reader->device->copy(reader->device, &reader->version,
                                     (struct extent){table->version_address, 8}, reader->fault);
    return error;
}

static struct extent loaded(const struct reader *reader, struct extent in_file)
{
    return (struct extent){in_file.address + reader->device->load_bias, in_file.size};
}

static int copy_section(struct reader *reader, struct extent from, struct buffer *bytes,
                        struct section *section)
{
    int error = device_copy(reader->device, from, bytes, reader->fault);

    *section = (struct section){from.address, buffer_span(bytes)};
    return error;
}

static int note_bitmap(struct reader *reader, struct extent bitmap)
{
    return !bitmap.size || array_push(&reader->part->bitmaps, bitmap) ? 0 : -ENOMEM;
}

static int read_sections(struct reader *reader)
{
    const struct survey *survey = reader->survey;
    struct sections sections = {.names = buffer_span(&survey->names)};
    struct extent bitmap = loaded(reader, survey->bitmap);
    struct llvm_table table = {0};
    int error = 0;

    if (!survey->records.size || (survey->table.size && !reader->version))
        error = read_table(reader, &table);
    if (survey->records.size) {
        error = error == -ENOENT ? 0 : error;
        table.records = loaded(reader, survey->records);
        table.counters = loaded(reader, survey->counters);
        table.uniform = loaded(reader, survey->uniform);
    }
    if (!error && !sections.names.size) {
        error = device_copy(reader->device, table.names, &reader->names, reader->fault);
        sections.names = buffer_span(&reader->names);
    }
    if (!error)
        error = copy_section(reader, table.records, &reader->records, &sections.records);
    if (!error)
        error = copy_section(reader, table.counters, &reader->counters, &sections.counters);
    if (!error)
        error = copy_section(reader, table.uniform, &reader->uniform, &sections.uniform);
    if (!error)
        error = copy_section(reader, bitmap, &reader->bitmap, &sections.bitmap);
    if (!error)
        error = note_bitmap(reader, bitmap);
    if (error)
        return error;

    sections.version =
        reader->version ? reader->version : llvm_record_guess_format(sections.records.bytes);
    return sections_decode(&sections, &reader->part->profile, reader->fault);
}

/* Leaves `bytes` empty if the symbol is absent and not `needed`. */
static int read_array(struct reader *reader, const char *prefix, const char *function, size_t size,
                      bool needed, struct buffer *bytes, struct extent *found)
{
    int error = device_copy_symbol(reader->device, prefix, function, found, bytes, reader->fault);

    if (error == -ENOENT && !needed)
        return 0;
    if (error == -ENOENT || (!error && (!size || bytes->size < size)))
        return fault_set(reader->fault, EINVAL, "%s%s is missing or too small", prefix, function);
    return error;
}

static int read_function(struct reader *reader, const char *function)
{
    struct profile *profile = &reader->part->profile;
    struct profile_record record;
    struct extent found;
    uint32_t format;
    size_t size;
    int error = device_copy_symbol(reader->device, LLVM_RECORD_PREFIX, function, &found,
                                   &reader->records, reader->fault);

    if (error)
        return error == -ENOENT ? 0 : error;
    if (!profile->version) {
        profile->version = reader->version
                               ? reader->version
                               : llvm_record_guess_format(buffer_span(&reader->records));
        error = profile_check_version(profile->version, reader->fault);
        if (error)
            return error;
    }
    format = PROFILE_FORMAT(profile->version);
    if (reader->records.size != llvm_record_size(format))
        return fault_set(reader->fault, EINVAL, "its records are not of raw version %u's size",
                         format);
    record = llvm_record_decode(buffer_span(&reader->records), format).fields;
    size = record.counter_count * sizeof(uint64_t);

    error =
        read_array(reader, LLVM_COUNTERS_PREFIX, function, size, true, &reader->counters, &found);
    if (!error && format >= 11)
        error = read_array(reader, LLVM_UNIFORM_PREFIX, function, size, false, &reader->uniform,
                           &found);
    if (!error && record.bitmap_size) {
        error = read_array(reader, LLVM_BITMAP_PREFIX, function, record.bitmap_size, true,
                           &reader->bitmap, &found);
        if (!error)
            error = note_bitmap(reader, found);
    }
    return error ? error
                 : profile_append(profile, record, reader->counters.data,
                                  reader->uniform.size ? reader->uniform.data : NULL,
                                  reader->bitmap.data);
}

static int read_symbols(struct reader *reader)
{
    const struct survey *survey = reader->survey;
    struct profile *profile = &reader->part->profile;
    struct extent found;
    int error = 0;

    if (!reader->version) { /* The image may have been PTX, whose values a survey does not read. */
        error = device_copy_symbol(reader->device, LLVM_VERSION_SYMBOL, "", &found,
                                   &reader->records, reader->fault);
        reader->version = span_uint(buffer_span(&reader->records), 0, 8);
    }
    for (size_t i = 0; (!error || error == -ENOENT) && i < survey->name_symbols.members.count;
         i++) {
        error = device_copy_symbol(reader->device, set_string(&survey->name_symbols, i), "", &found,
                                   &reader->names, reader->fault);
        if (!error)
            error = names_split(buffer_span(&reader->names), &profile->names, reader->fault);
    }
    for (size_t i = 0; (!error || error == -ENOENT) && i < survey->functions.members.count; i++)
        error = read_function(reader, set_string(&survey->functions, i));

    if (!error && !profile->records.count)
        return -ENOENT;
    if (!error && !profile->names.members.count)
        return fault_set(reader->fault, EINVAL,
                         "its function names (" LLVM_NAMES_PREFIX ") are missing");
    return error;
}

int read_llvm_counters(struct reading_part *part, const struct survey *survey,
                       const struct device *device, struct fault *fault)
{
    struct reader reader = {survey, device, fault, part, .version = survey->version};
    int error = survey->records.size || survey->table.size ? read_sections(&reader) : -ENOENT;

    if (error == -ENOENT && survey->functions.members.count)
        error = read_symbols(&reader);
    if (!error)
        error = mapping_add(&part->profile, buffer_span(&survey->covmap),
                            buffer_span(&survey->covfun), fault);
    buffer_append_span(&part->file_name, buffer_span(&survey->file_name));

    buffer_free(&reader.records);
    buffer_free(&reader.counters);
    buffer_free(&reader.uniform);
    buffer_free(&reader.bitmap);
    buffer_free(&reader.names);
    return error ? error : buffer_status(&part->file_name);
}
