#include "ptx/python_marks.h"

#include <errno.h>
#include <stdlib.h>

#include "base/file.h"
#include "ptx/marks.h"

#define COMMENT "// gpuprof.python "
#define MAP_NAME_SIZE 32
#define MAP_HEADING "gpuprof-python-1"
#define MOST_MARKS (1 << 24)

struct reader {
    const char *folder;
    struct mark_map map;
    struct set names; /* Of the maps that have been read. */
    ARRAY(struct mark_range { uint32_t first, count; }) ranges; /* For each of those. */

    /* Of the map that is being read. */
    char *rest;
    struct mark_range range;
    uint32_t file;
    int error;
};

bool python_marks_are_in(struct span text)
{
    return span_contains(text, COMMENT);
}

static long take_number(struct reader *reader, long least, long most)
{
    char *start = reader->rest;
    long number = strtol(start, &reader->rest, 10);

    if (reader->rest != start && number >= least && number <= most)
        return number;
    reader->error = -EINVAL;
    return least;
}

static uint32_t take_mark(struct reader *reader)
{
    return reader->range.first + take_number(reader, 0, (long)reader->range.count - 1);
}

/* A count, and then so many pairs of a mark and its factor. */
static struct mark_sum take_sum(struct reader *reader)
{
    struct mark_sum sum = {reader->map.terms.count, take_number(reader, 0, MOST_MARKS)};

    for (uint32_t i = 0; i < sum.count && !reader->error; i++) {
        struct mark_term term = {.mark = take_mark(reader)};

        term.factor = (int32_t)take_number(reader, -1, 1);
        if (!array_push(&reader->map.terms, term))
            reader->error = -ENOMEM;
    }
    return sum;
}

static void read_function(struct reader *reader)
{
    struct marked_function function = {.entry = take_mark(reader)};
    long name;

    function.is_optional = take_number(reader, 0, 1);
    name = set_add(&reader->map.names, span_skip(span_of_string(reader->rest), 1));
    function.name = name;
    if (name < 0 || !array_push(&reader->map.functions, function))
        reader->error = -ENOMEM;
}

static void read_item(struct reader *reader)
{
    struct marked_item item = {reader->map.functions.count - 1, reader->file, .statement = NO_MARK};

    item.line = take_number(reader, 1, INT32_MAX);
    item.column = take_number(reader, 0, INT32_MAX);
    item.sums[0] = take_sum(reader);
    item.sums[1] = take_sum(reader);
    if (!reader->map.functions.count)
        reader->error = -EINVAL;
    else if (!array_push(&reader->map.items, item))
        reader->error = -ENOMEM;
}

static void read_lines(struct reader *reader, char *text)
{
    const char *heading = strsep(&text, "\n"), *path = strsep(&text, "\n");
    long file;

    reader->rest = strsep(&text, "\n");
    if (!reader->rest || strcmp(heading, MAP_HEADING) != 0) {
        reader->error = -EINVAL;
        return;
    }
    reader->range =
        (struct mark_range){reader->map.owners.count, take_number(reader, 1, MOST_MARKS)};
    reader->file = file = set_add(&reader->map.paths, span_of_string(path));
    for (uint32_t i = 0; i < reader->range.count && !reader->error; i++)
        if (file < 0 || !array_push(&reader->map.owners, 0))
            reader->error = -ENOMEM;
    for (char *line; !reader->error && (line = strsep(&text, "\n")) && *line;) {
        reader->rest = line + 1;
        (*line == 'F' ? read_function : read_item)(reader);
    }
}

static int find_range(struct reader *reader, struct span name, struct mark_range *range,
                      struct fault *fault)
{
    struct buffer path = {0}, contents = {0};
    long known = set_find(&reader->names, name);

    if ((size_t)known < reader->ranges.count) {
        *range = reader->ranges.items[known];
        return 0;
    }
    buffer_printf(&path, "%s/%.*s", reader->folder, SPAN_FORMAT(name));
    reader->error = file_read(buffer_string(&path), &contents);
    if (!reader->error && !contents.size)
        reader->error = -EINVAL;
    if (!reader->error)
        read_lines(reader, (char *)contents.data);
    *range = reader->range;
    if (!reader->error &&
        (!array_push(&reader->ranges, *range) || set_add(&reader->names, name) < 0))
        reader->error = -ENOMEM;
    if (reader->error && reader->error != -ENOMEM)
        reader->error = fault_set(fault, EINVAL,
                                  "the list of its statements, %s, is missing or damaged; delete "
                                  "the cache folder that holds it",
                                  buffer_string(&path));
    buffer_free(&path);
    buffer_free(&contents);
    return reader->error;
}

/* Appends the text with a statement of PTX_MARK for each comment. `text` ends with a NUL. */
static int make_statements(struct reader *reader, const char *text, struct buffer *out,
                           struct fault *fault)
{
    for (const char *comment; (comment = strstr(text, COMMENT));) {
        const char *name = comment + strlen(COMMENT);
        bool is_mark = strspn(name, "0123456789abcdef") == MAP_NAME_SIZE;
        struct mark_range range = {0};
        unsigned long number;
        char *end;
        int error = is_mark ? find_range(reader, span_of(name, MAP_NAME_SIZE), &range, fault) : 0;

        if (error)
            return error;
        if (!is_mark || (number = strtoul(name + MAP_NAME_SIZE, &end, 10)) >= range.count)
            return fault_set(fault, EINVAL, "it has a mark of no known statement");
        buffer_append(out, text, comment - text);
        buffer_printf(out, PTX_MARK " %lu;", range.first + number);
        text = end;
    }
    buffer_append_string(out, text);
    return buffer_status(out);
}

int python_marks_instrument(struct span text, const char *folder,
                            const struct instrument_request *request, struct instrumented *result,
                            struct fault *fault)
{
    struct reader reader = {.folder = folder};
    struct buffer marked = {0};
    int error = make_statements(&reader, (const char *)text.data, &marked, fault);

    if (!error)
        error = ptx_instrument_marks(buffer_span(&marked), &reader.map, request, result, fault);
    buffer_free(&marked);
    mark_map_free(&reader.map);
    set_free(&reader.names);
    free(reader.ranges.items);
    return error;
}
