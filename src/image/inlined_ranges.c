#include "image/inlined_ranges.h"

#include <errno.h>

#include "base/sort.h"

enum {
    TAG_INLINED_SUBROUTINE = 0x1d,
    ATTRIBUTE_LOW_PC = 0x11,
    ATTRIBUTE_HIGH_PC = 0x12,
    ATTRIBUTE_CALL_LINE = 0x59,
    FORM_ADDRESS = 0x01,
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
    [0x03] = {2, true},              /* block2 */
    [0x04] = {4, true},              /* block4 */
    [0x05] = {2, false},             /* data2 */
    [0x06] = {4, false},             /* data4 */
    [0x07] = {8, false},             /* data8 */
    [0x08] = {STRING_SIZE, false},   /* string */
    [0x09] = {VARIABLE_SIZE, true},  /* block */
    [0x0a] = {1, true},              /* block1 */
    [0x0b] = {1, false},             /* data1 */
    [0x0c] = {1, false},             /* flag */
    [0x0d] = {VARIABLE_SIZE, false}, /* sdata */
    [0x0e] = {4, false},             /* strp */
    [0x0f] = {VARIABLE_SIZE, false}, /* udata */
    [0x11] = {1, false},             /* ref1 */
    [0x12] = {2, false},             /* ref2 */
    [0x13] = {4, false},             /* ref4 */
    [0x14] = {8, false},             /* ref8 */
    [0x15] = {VARIABLE_SIZE, false}, /* ref_udata */
    [0x17] = {4, false},             /* sec_offset */
    [0x18] = {VARIABLE_SIZE, true},  /* exprloc */
    [0x19] = {NO_SIZE, false},       /* flag_present */
};

struct abbreviation {
    uint64_t tag;
    struct span attributes; /* Pairs of a name and a form, up to two zeros. */
};

struct reader {
    struct inlined_ranges *ranges;
    const struct debug_sections *sections;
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

static int read_entry(struct reader *reader, struct abbreviation shape, struct span *unit)
{
    struct code_place start = {0}, end = {0};
    uint64_t name, form, value, call_line = 0;
    struct span field = {0};

    while (take_attribute(&shape.attributes, &name, &form)) {
        if (!take_value(unit, form, &field, &value))
            return -EINVAL;
        if (shape.tag != TAG_INLINED_SUBROUTINE)
            continue;
        if (name == ATTRIBUTE_LOW_PC)
            start = locate(reader, field);
        else if (name == ATTRIBUTE_HIGH_PC)
            end = form == FORM_ADDRESS ? locate(reader, field)
                                       : (struct code_place){start.section, start.address + value};
        else if (name == ATTRIBUTE_CALL_LINE)
            call_line = value;
    }
    if (!start.section || end.section != start.section || end.address <= start.address)
        return 0;
    return array_push(&reader->ranges->list,
                      (struct inlined_range){start.section, call_line, reader->ranges->list.count,
                                             0, start.address, end.address, false})
               ? 0
               : -ENOMEM;
}

static int read_unit(struct reader *reader, struct span unit)
{
    struct span header;
    uint64_t code;
    int error;

    if (!span_take(&unit, UNIT_HEADER_SIZE, &header) || span_uint(header, 0, 2) > 4 ||
        span_uint(header, 6, 1) != 8)
        return -EINVAL;
    error =
        read_abbreviations(reader, span_skip(reader->sections->abbreviations,
                                             locate(reader, span_of(header.data + 2, 4)).address));
    while (!error && span_take_uleb(&unit, &code))
        if (code > reader->abbreviations.count)
            error = -EINVAL;
        else if (code)
            error = read_entry(reader, reader->abbreviations.items[code - 1], &unit);
    return error;
}

static int outer_first(const void *left, const void *right)
{
    const struct inlined_range *a = left, *b = right;

    ORDER_BY(a->section, b->section);
    ORDER_BY(a->start, b->start);
    ORDER_BY(b->end, a->end);
    ORDER_BY(a->order, b->order);
    return 0;
}

/* Of the range with this number and those around it, the innermost that has the place. */
static uint32_t find_around(const struct inlined_ranges *ranges, uint32_t number,
                            struct code_place place)
{
    const struct inlined_range *list = ranges->list.items;

    while (number &&
           (list[number - 1].section != place.section || list[number - 1].end <= place.address))
        number = list[number - 1].outer;
    return number;
}

static int nest(struct inlined_ranges *ranges)
{
    array_sort(&ranges->list, outer_first);
    for (uint32_t i = 0; i < ranges->list.count; i++) {
        struct inlined_range *range = &ranges->list.items[i], *outer;

        range->outer = find_around(ranges, i, (struct code_place){range->section, range->start});
        if (!range->outer)
            continue;
        outer = &ranges->list.items[range->outer - 1];
        if (outer->end < range->end)
            return -EINVAL;
        if (outer->call_line == range->call_line)
            outer->recurses = range->recurses = true;
    }
    return 0;
}

int inlined_ranges_read(struct inlined_ranges *ranges, const struct debug_sections *sections)
{
    struct reader reader = {.ranges = ranges, .sections = sections};
    struct span rest = sections->info, size, unit;
    int error = 0;

    while (!error && span_take(&rest, 4, &size))
        error = span_take(&rest, span_uint(size, 0, 4), &unit) ? read_unit(&reader, unit) : -EINVAL;
    if (!error)
        error = nest(ranges);
    if (error)
        ranges->list.count = 0;
    free(reader.abbreviations.items);
    return error;
}

void inlined_ranges_free(struct inlined_ranges *ranges)
{
    free(ranges->list.items);
}

/* How many ranges start at the place or before it. */
static uint32_t count_up_to(const struct inlined_ranges *ranges, struct code_place place)
{
    const struct inlined_range wanted = {place.section, .start = place.address};
    uint32_t low = 0, high = ranges->list.count;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;

        if (outer_first(&ranges->list.items[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/*
 * Code with the line of a call is the caller's. Some lies inside the call's range, and a jump comes
 * just before that range, which may be before the caller's own.
 */
uint32_t inlined_ranges_find(const struct inlined_ranges *ranges, struct code_place start,
                             uint64_t end, uint32_t line)
{
    uint32_t number;

    for (uint32_t next = count_up_to(ranges, (struct code_place){start.section, end}); next;
         next--) {
        const struct inlined_range *range = &ranges->list.items[next - 1];

        if (range->section != start.section || range->start != end)
            break;
        if (range->call_line == line)
            return range->outer;
    }
    number = find_around(ranges, count_up_to(ranges, start), start);
    for (uint32_t in = number; in; in = ranges->list.items[in - 1].outer)
        if (ranges->list.items[in - 1].call_line == line)
            return ranges->list.items[in - 1].recurses ? in : ranges->list.items[in - 1].outer;
    return number;
}
