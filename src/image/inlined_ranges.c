#include "image/inlined_ranges.h"

#include <errno.h>

#include "base/sort.h"

struct reader {
    struct inlined_ranges *ranges;
    ARRAY(struct inlined_function) functions; /* In the order of their offsets. */
};

static int note_entry(const struct dwarf_entry *entry, void *context)
{
    struct reader *reader = context;
    struct inlined_range range = {
        .section = entry->start.section,
        .call_line = entry->call_line,
        .order = reader->ranges->list.count,
        .start = entry->start.address,
        .end = entry->end.address,
        .function.offset = entry->origin,
    };
    bool kept = true;

    if (entry->tag == DWARF_FUNCTION)
        kept = array_push(&reader->functions,
                          (struct inlined_function){entry->offset, entry->file, entry->line,
                                                    span_starts_with(entry->name, "~")});
    else if (range.section && entry->end.section == range.section && range.end > range.start)
        kept = array_push(&reader->ranges->list, range);
    return kept ? 0 : -ENOMEM;
}

static int by_offset(const void *left, const void *right)
{
    const struct inlined_function *a = left, *b = right;

    ORDER_BY(a->offset, b->offset);
    return 0;
}

static void find_functions(struct reader *reader)
{
    for (size_t i = 0; reader->functions.count && i < reader->ranges->list.count; i++) {
        struct inlined_function *wanted = &reader->ranges->list.items[i].function;
        const struct inlined_function *found = bsearch(
            wanted, reader->functions.items, reader->functions.count, sizeof(*found), by_offset);

        if (found)
            *wanted = *found;
    }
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
    struct reader reader = {.ranges = ranges};
    int error = dwarf_each_entry(sections, note_entry, &reader);

    find_functions(&reader);
    if (!error)
        error = nest(ranges);
    if (error)
        ranges->list.count = 0;
    free(reader.functions.items);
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

const struct inlined_range *inlined_ranges_find_call(const struct inlined_ranges *ranges,
                                                     struct code_place start, uint32_t line)
{
    for (uint32_t next = count_up_to(ranges, start); next; next--) {
        const struct inlined_range *range = &ranges->list.items[next - 1];

        if (range->section != start.section || range->start != start.address)
            break;
        if (range->call_line == line)
            return range;
    }
    return NULL;
}

/*
 * Code with the line of a call is the caller's. Some lies inside the call's range, and a jump comes
 * just before that range, which may be before the caller's own.
 */
uint32_t inlined_ranges_find(const struct inlined_ranges *ranges, struct code_place start,
                             uint64_t end, uint32_t line)
{
    const struct inlined_range *call =
        inlined_ranges_find_call(ranges, (struct code_place){start.section, end}, line);
    uint32_t number;

    if (call)
        return call->outer;
    number = find_around(ranges, count_up_to(ranges, start), start);
    for (uint32_t in = number; in; in = ranges->list.items[in - 1].outer)
        if (ranges->list.items[in - 1].call_line == line)
            return ranges->list.items[in - 1].recurses ? in : ranges->list.items[in - 1].outer;
    return number;
}
