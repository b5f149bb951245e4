#include "sass/inlined_names.h"

#include <string.h>

struct rows {
    struct line_row *first, *end;
};

static struct rows rows_of(struct rows all, const struct named_unit *units, size_t count, size_t at)
{
    return (struct rows){all.first + units[at].first_row,
                         at + 1 < count ? all.first + units[at + 1].first_row : all.end};
}

static struct span string_at(struct span strings, uint64_t offset)
{
    return span_until_nul(span_skip(strings, offset));
}

static bool begins_string(struct span strings, uint64_t offset)
{
    return offset < strings.size && (!offset || !strings.data[offset - 1]);
}

/* Where the last string that the rows use ends, if theirs can begin at `first`. Otherwise 0. */
static uint64_t end_if_at(struct rows rows, struct span strings, uint64_t first)
{
    uint64_t last = first;

    if (!begins_string(strings, first))
        return 0;
    for (const struct line_row *row = rows.first; row < rows.end; row++) {
        if (row->call && !begins_string(strings, first + row->name_offset))
            return 0;
        if (row->call && first + row->name_offset > last)
            last = first + row->name_offset;
    }
    return last + string_at(strings, last).size + 1;
}

static void set_names(struct rows rows, struct span strings, uint64_t first)
{
    for (struct line_row *row = rows.first; row < rows.end; row++)
        if (row->call)
            row->inlined = string_at(strings, first + row->name_offset);
}

/*
 * A unit also has the names of functions that left no instruction. So each is put as early as it
 * can be and then as late, and its place is known if the two agree, or if it is stated.
 */
void inlined_names_find(struct line_row *table, size_t row_count, struct span strings,
                        struct named_unit *units, size_t count)
{
    bool is_stated = count && units[count - 1].first_string;
    struct rows all = {table, table + row_count};
    uint64_t border = 0;

    for (size_t i = 0; i < count && !is_stated; i++) {
        struct rows rows = rows_of(all, units, count, i);
        uint64_t first = border;

        while (!(border = end_if_at(rows, strings, first)))
            if (++first >= strings.size)
                return;
        units[i].first_string = first;
    }
    border = strings.size;
    for (size_t i = count; i--;) {
        struct rows rows = rows_of(all, units, count, i);
        struct span before = span_of(strings.data, border);

        if (is_stated || !i)
            border = units[i].first_string;
        while (border > units[i].first_string && !end_if_at(rows, before, border))
            border--;
        if (border == units[i].first_string)
            set_names(rows, strings, border);
    }
}
