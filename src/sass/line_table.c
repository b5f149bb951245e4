#include "sass/line_table.h"

#include <errno.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "sass/inlined_names.h"
#include "sass/relocations.h"

enum {
    OPCODE_EXTENDED = 0,
    OPCODE_COPY = 1,
    OPCODE_ADVANCE_ADDRESS = 2,
    OPCODE_ADVANCE_LINE = 3,
    OPCODE_SET_FILE = 4,
    OPCODE_SET_COLUMN = 5,
    OPCODE_ADD_CONSTANT = 8,
    OPCODE_ADD_FIXED = 9,

    EXTENDED_END_SEQUENCE = 1,
    EXTENDED_SET_ADDRESS = 2,
    EXTENDED_INLINED_CALL = 0x90,
    EXTENDED_FUNCTION_NAME = 0x91,
};

struct reader {
    struct line_table *table;
    ARRAY(struct named_unit) units;
    struct relocations relocations;
    int error;

    /* Of the current unit. */
    ARRAY(uint32_t) paths;
    struct span operand_counts;
    uint8_t address_step, line_range, first_special;
    int8_t line_base;

    /* Of the current sequence. */
    struct line_row row;
    uint64_t file;
    size_t first_row;
};

static uint64_t take_fixed(struct reader *reader, struct span *rest, size_t size)
{
    struct span part = {0};

    if (!span_take(rest, size, &part))
        reader->error = -EINVAL;
    return span_uint(part, 0, size);
}

static uint64_t take_unsigned(struct reader *reader, struct span *rest)
{
    uint64_t value;

    if (!span_take_uleb(rest, &value))
        reader->error = -EINVAL;
    return value;
}

/* In two's complement. */
static uint64_t take_signed(struct reader *reader, struct span *rest)
{
    size_t before = rest->size;
    uint64_t value = take_unsigned(reader, rest);
    size_t bits = (before - rest->size) * 7;

    return bits && bits < 64 && value >> (bits - 1) ? value | UINT64_MAX << bits : value;
}

static struct span take_string(struct span *rest)
{
    struct span text = span_until_nul(*rest);

    *rest = span_skip(*rest, text.size + 1);
    return text;
}

static void read_paths(struct reader *reader, struct span *header)
{
    ARRAY(struct span) folders = {0};
    struct buffer path = {0};
    struct span name;

    while ((name = take_string(header)).size)
        if (!array_push(&folders, name))
            reader->error = -ENOMEM;
    reader->paths.count = 0;
    while (!reader->error && (name = take_string(header)).size) {
        uint64_t folder = take_unsigned(reader, header);
        long position;

        take_unsigned(reader, header); /* Its time and size. */
        take_unsigned(reader, header);
        buffer_truncate(&path, 0);
        if (name.data[0] != '/' && folder && folder <= folders.count)
            buffer_printf(&path, "%.*s/", SPAN_FORMAT(folders.items[folder - 1]));
        buffer_append_span(&path, name);
        position = path.failed ? -ENOMEM : set_add(&reader->table->paths, buffer_span(&path));
        if (position < 0 || !array_push(&reader->paths, position))
            reader->error = -ENOMEM;
    }
    buffer_free(&path);
    free(folders.items);
}

/* Leaves `unit` at its program. */
static void read_header(struct reader *reader, struct span *unit)
{
    uint64_t version = take_fixed(reader, unit, 2);
    struct span header = {0};

    span_take(unit, take_fixed(reader, unit, 4), &header);
    reader->address_step = take_fixed(reader, &header, 1);
    take_fixed(reader, &header, version == 4 ? 2 : 1);
    reader->line_base = (int8_t)take_fixed(reader, &header, 1);
    reader->line_range = take_fixed(reader, &header, 1);
    reader->first_special = take_fixed(reader, &header, 1);
    if (version < 2 || version > 4 || !reader->line_range || !reader->first_special ||
        !span_take(&header, reader->first_special - 1, &reader->operand_counts))
        reader->error = -EINVAL;
    read_paths(reader, &header);
    /* Only a unit that has strings has this field. */
    if (header.size && !array_push(&reader->units, (struct named_unit){reader->table->rows.count,
                                                                       span_uint(header, 0, 4)}))
        reader->error = -ENOMEM;
}

static void begin_sequence(struct reader *reader)
{
    reader->row = (struct line_row){.line = 1};
    reader->file = 1;
    reader->first_row = reader->table->rows.count;
}

static void end_last_row(struct reader *reader)
{
    struct line_table *table = reader->table;

    if (table->rows.count > reader->first_row &&
        table->rows.items[table->rows.count - 1].section == reader->row.section)
        table->rows.items[table->rows.count - 1].end = reader->row.start;
}

static void add_row(struct reader *reader)
{
    struct line_row row = reader->row;

    end_last_row(reader);
    row.end = row.start;
    if (reader->file - 1 < reader->paths.count)
        row.path = reader->paths.items[reader->file - 1];
    else
        row.line = 0;
    if (!array_push(&reader->table->rows, row))
        reader->error = -ENOMEM;
}

/* Code that the linker dropped has no relocation, and stays in section 0. */
static void set_address(struct reader *reader, struct span operand)
{
    struct code_place place = relocations_locate(&reader->relocations, operand);

    reader->row.section = place.section;
    reader->row.start = place.address;
}

static void run_extended(struct reader *reader, struct span *program)
{
    struct span operands = {0};
    uint64_t call;

    span_take(program, take_unsigned(reader, program), &operands);
    switch (take_fixed(reader, &operands, 1)) {
    case EXTENDED_END_SEQUENCE:
        end_last_row(reader);
        begin_sequence(reader);
        break;
    case EXTENDED_SET_ADDRESS:
        set_address(reader, operands);
        break;
    case EXTENDED_INLINED_CALL:
        call = take_unsigned(reader, &operands);
        if (call > reader->table->rows.count - reader->first_row)
            reader->error = -EINVAL;
        reader->row.call = call ? reader->first_row + call : 0;
        if (call)
            reader->row.name_offset = take_unsigned(reader, &operands);
        break;
    case EXTENDED_FUNCTION_NAME:
        reader->row.name_offset = take_unsigned(reader, &operands);
        break;
    default:
        break;
    }
}

static void advance(struct reader *reader, unsigned opcode)
{
    reader->row.start +=
        (uint64_t)reader->address_step * ((opcode - reader->first_special) / reader->line_range);
}

static void run_opcode(struct reader *reader, struct span *program)
{
    unsigned opcode = take_fixed(reader, program, 1);

    if (opcode >= reader->first_special) {
        advance(reader, opcode);
        reader->row.line +=
            reader->line_base + (opcode - reader->first_special) % reader->line_range;
        add_row(reader);
        return;
    }
    switch (opcode) {
    case OPCODE_EXTENDED:
        run_extended(reader, program);
        break;
    case OPCODE_COPY:
        add_row(reader);
        break;
    case OPCODE_ADVANCE_ADDRESS:
        reader->row.start += reader->address_step * take_unsigned(reader, program);
        break;
    case OPCODE_ADVANCE_LINE:
        reader->row.line += take_signed(reader, program);
        break;
    case OPCODE_SET_FILE:
        reader->file = take_unsigned(reader, program);
        break;
    case OPCODE_SET_COLUMN:
        reader->row.column = take_unsigned(reader, program);
        break;
    case OPCODE_ADD_CONSTANT:
        advance(reader, UINT8_MAX);
        break;
    case OPCODE_ADD_FIXED:
        reader->row.start += take_fixed(reader, program, 2);
        break;
    default:
        for (uint64_t left = span_uint(reader->operand_counts, opcode - 1, 1); left; left--)
            take_unsigned(reader, program);
    }
}

int line_table_read(struct line_table *table, const struct elf_file *file, struct fault *fault)
{
    struct reader reader = {.table = table};
    struct elf_section section;
    struct span rest;

    if (!elf_find_section(file, LINE_TABLE_SECTION, &section))
        return 0;
    rest = section.bytes;
    reader.error = relocations_read(&reader.relocations, file, &section);
    while (rest.size && !reader.error) {
        struct span unit = {0};

        span_take(&rest, take_fixed(&reader, &rest, 4), &unit);
        read_header(&reader, &unit);
        begin_sequence(&reader);
        while (unit.size && !reader.error)
            run_opcode(&reader, &unit);
    }
    if (!reader.error && table->rows.count && elf_find_section(file, ".debug_str", &section))
        inlined_names_find(table->rows.items, table->rows.count, section.bytes, reader.units.items,
                           reader.units.count);
    free(reader.units.items);
    relocations_free(&reader.relocations);
    free(reader.paths.items);
    return reader.error == -EINVAL ? fault_set(fault, EINVAL, "its line table cannot be read")
                                   : reader.error;
}

void line_table_free(struct line_table *table)
{
    free(table->rows.items);
    set_free(&table->paths);
    *table = (struct line_table){0};
}
