#include "image/dwarf.h"

#include <errno.h>
#include <stdlib.h>

#include "base/array.h"

enum {
    ATTRIBUTE_NAME = 0x03,
    ATTRIBUTE_LOW_PC = 0x11,
    ATTRIBUTE_HIGH_PC = 0x12,
    ATTRIBUTE_ABSTRACT_ORIGIN = 0x31,
    ATTRIBUTE_DECL_FILE = 0x3a,
    ATTRIBUTE_DECL_LINE = 0x3b,
    ATTRIBUTE_CALL_LINE = 0x59,
    FORM_ADDRESS = 0x01,
    FORM_STRING = 0x08,
    UNIT_LENGTH_SIZE = 4,
    UNIT_HEADER_SIZE = 7, /* After its length: the version, the abbreviations, an address's size. */
};

enum {
    UNKNOWN_SIZE,
    NO_SIZE = -1,
    VARIABLE_SIZE = -2,
    STRING_SIZE = -3
};

/* By form: how many bytes its number takes, and whether that counts bytes which follow. */
static const struct form {
    int size;
    bool is_block;
} forms[] = {
    [FORM_ADDRESS] = {8, false},
    [0x03] = {2, true},                   /* block2 */
    [0x04] = {4, true},                   /* block4 */
    [0x05] = {2, false},                  /* data2 */
    [0x06] = {4, false},                  /* data4 */
    [0x07] = {8, false},                  /* data8 */
    [FORM_STRING] = {STRING_SIZE, false}, /* string */
    [0x09] = {VARIABLE_SIZE, true},       /* block */
    [0x0a] = {1, true},                   /* block1 */
    [0x0b] = {1, false},                  /* data1 */
    [0x0c] = {1, false},                  /* flag */
    [0x0d] = {VARIABLE_SIZE, false},      /* sdata */
    [0x0e] = {4, false},                  /* strp */
    [0x0f] = {VARIABLE_SIZE, false},      /* udata */
    [0x11] = {1, false},                  /* ref1 */
    [0x12] = {2, false},                  /* ref2 */
    [0x13] = {4, false},                  /* ref4 */
    [0x14] = {8, false},                  /* ref8 */
    [0x15] = {VARIABLE_SIZE, false},      /* ref_udata */
    [0x17] = {4, false},                  /* sec_offset */
    [0x18] = {VARIABLE_SIZE, true},       /* exprloc */
    [0x19] = {NO_SIZE, false},            /* flag_present */
};

struct abbreviation {
    uint64_t tag;
    struct span attributes; /* Pairs of a name and a form, up to two zeros. */
};

struct reader {
    const struct debug_sections *sections;
    int (*visit)(const struct dwarf_entry *entry, void *context);
    void *context;
    uint64_t unit_offset; /* References count from here. */
    ARRAY(struct abbreviation)
    abbreviations; /* Of the current unit. Compilers number them from 1. */
};

/* False at the end of the list, and then `name` is 0, or if it is cut short. */
static bool take_attribute(struct span *rest, uint64_t *name, uint64_t *form)
{
    *name = UINT64_MAX;
    return rest->size && span_take_uleb(rest, name) && span_take_uleb(rest, form) && *name;
}

static int read_abbreviations(struct reader *reader, struct span rest)
{
    uint64_t code, name, form;

    reader->abbreviations.count = 0;
    while (span_take_uleb(&rest, &code) && code) {
        struct abbreviation added;

        if (code != reader->abbreviations.count + 1 || !span_take_uleb(&rest, &added.tag))
            return -EINVAL;
        rest = added.attributes = span_skip(rest, 1);
        while (take_attribute(&rest, &name, &form))
            continue;
        if (name)
            return -EINVAL;
        if (!array_push(&reader->abbreviations, added))
            return -ENOMEM;
    }
    return 0;
}

static bool take_value(struct span *rest, uint64_t form, struct span *field, uint64_t *value)
{
    struct form shape = form < COUNT_OF(forms) ? forms[form] : (struct form){UNKNOWN_SIZE, false};
    bool taken;

    *value = 0;
    if (shape.size > 0) {
        taken = span_take(rest, shape.size, field);
        *value = span_uint(*field, 0, shape.size);
    } else if (shape.size == STRING_SIZE) {
        taken = span_take(rest, span_until_nul(*rest).size + 1, field);
    } else {
        taken = shape.size == VARIABLE_SIZE ? span_take_uleb(rest, value) : shape.size == NO_SIZE;
    }
    return taken && (!shape.is_block || span_take(rest, *value, field));
}

static struct code_place locate(const struct reader *reader, struct span field)
{
    return reader->sections->locate(field, reader->sections->context);
}

static void set_call_attribute(const struct reader *reader, struct dwarf_entry *entry,
                               uint64_t name, uint64_t form, struct span field, uint64_t value)
{
    if (name == ATTRIBUTE_LOW_PC)
        entry->start = locate(reader, field);
    else if (name == ATTRIBUTE_HIGH_PC && form == FORM_ADDRESS)
        entry->end = locate(reader, field);
    else if (name == ATTRIBUTE_HIGH_PC)
        entry->end = (struct code_place){entry->start.section, entry->start.address + value};
    else if (name == ATTRIBUTE_ABSTRACT_ORIGIN)
        entry->origin = reader->unit_offset + value;
    else if (name == ATTRIBUTE_CALL_LINE)
        entry->call_line = value;
}

/* Takes one entry, or the zero that ends a list of them. */
static int read_entry(struct reader *reader, struct span *unit)
{
    struct dwarf_entry entry = {.offset = unit->data - reader->sections->info.data};
    uint64_t code, name, form, value;
    struct span attributes, field = {0};

    if (!span_take_uleb(unit, &code) || code > reader->abbreviations.count)
        return -EINVAL;
    if (!code)
        return 0;
    entry.tag = reader->abbreviations.items[code - 1].tag;
    attributes = reader->abbreviations.items[code - 1].attributes;
    while (take_attribute(&attributes, &name, &form)) {
        if (!take_value(unit, form, &field, &value))
            return -EINVAL;
        if (name == ATTRIBUTE_NAME && form == FORM_STRING)
            entry.name = span_until_nul(field);
        else if (name == ATTRIBUTE_DECL_FILE)
            entry.file = value;
        else if (name == ATTRIBUTE_DECL_LINE)
            entry.line = value;
        else if (entry.tag == DWARF_INLINED_CALL)
            set_call_attribute(reader, &entry, name, form, field, value);
    }
    return reader->visit(&entry, reader->context);
}

static int read_unit(struct reader *reader, struct span unit)
{
    struct span header;
    int error;

    if (!span_take(&unit, UNIT_HEADER_SIZE, &header) || span_uint(header, 0, 2) > 4 ||
        span_uint(header, 6, 1) != 8)
        return -EINVAL;
    error =
        read_abbreviations(reader, span_skip(reader->sections->abbreviations,
                                             locate(reader, span_of(header.data + 2, 4)).address));
    while (!error && unit.size)
        error = read_entry(reader, &unit);
    return error;
}

int dwarf_each_entry(const struct debug_sections *sections,
                     int (*visit)(const struct dwarf_entry *entry, void *context), void *context)
{
    struct reader reader = {.sections = sections, .visit = visit, .context = context};
    struct span rest = sections->info, size, unit;
    int error = 0;

    while (!error && span_take(&rest, UNIT_LENGTH_SIZE, &size)) {
        reader.unit_offset = size.data - sections->info.data;
        error = span_take(&rest, span_uint(size, 0, UNIT_LENGTH_SIZE), &unit)
                    ? read_unit(&reader, unit)
                    : -EINVAL;
    }
    free(reader.abbreviations.items);
    return error;
}
