#include "report/input/tracefile.h"

#include <errno.h>

#include "base/oom.h"
#include "report/format/lcov.h"
#include "report/walk.h"

struct reader {
    struct model *model;
    struct caveats *caveats;
    uint64_t modified_ns;
    long source; /* -1 between files. */

    /* Of the current file. */
    struct set symbols;
    size_t first_function;
    ARRAY(struct model_function) leaders; /* lcov 2.2's FNL lines, by their index. */
    uint32_t branch_line, branch_position;
};

bool tracefile_matches(struct span bytes)
{
    if (span_starts_with(bytes, "\xef\xbb\xbf"))
        bytes = span_skip(bytes, 3);
    while (bytes.size && strchr("# \r\n", bytes.data[0])) {
        const uint8_t *end = memchr(bytes.data, '\n', bytes.size);

        bytes = span_skip(bytes, end ? (size_t)(end + 1 - bytes.data) : bytes.size);
    }
    return span_starts_with(bytes, "TN:") || span_starts_with(bytes, "SF:");
}

/* Also takes the comma after it. gcov has been seen to give negative counts, which count as 0. */
static bool take_number(char **at, uint64_t *number)
{
    bool negative = **at == '-';
    char *digits = *at + negative, *end;

    *number = strtoull(digits, &end, 10);
    if (*digits < '0' || *digits > '9' || (*end && *end != ',') || *number >> 63)
        return false;
    *number = negative ? 0 : *number;
    *at = end + (*end == ',');
    return true;
}

static bool take_line_number(char **at, uint32_t *line)
{
    uint64_t number;

    return take_number(at, &number) && (*line = number) == number;
}

static struct model_file *current_file(const struct reader *reader)
{
    return model_file_at(reader->model, reader->source);
}

static struct model_function *find_function(struct reader *reader, const char *symbol)
{
    struct model_file *file = current_file(reader);
    long position = set_add(&reader->symbols, span_of_string(symbol));
    struct model_function fresh = {.symbol = model_symbol(reader->model, span_of_string(symbol)),
                                   .sides = SIDE_HOST,
                                   .has_calls = true,
                                   .top_is_unknown = true};

    oom_unless(position >= 0);
    if (reader->first_function + position == file->functions.count)
        oom_unless(array_push(&file->functions, fresh));
    return &file->functions.items[reader->first_function + position];
}

/* "LINE" or "LINE,LAST". */
static bool take_extent(char **at, struct model_function *function)
{
    if (!take_line_number(at, &function->line))
        return false;
    if (!take_line_number(at, &function->last_line))
        function->last_line = 0;
    return true;
}

static bool read_function(struct reader *reader, const char *key, char *at)
{
    struct model_function extent = {0}, *function;
    uint64_t index = 0, calls = 0;
    bool has_extent = strcmp(key, "FNDA") != 0;

    if ((!strcmp(key, "FNL") || !strcmp(key, "FNA")) && !take_number(&at, &index))
        return false;
    if (!strcmp(key, "FNL")) {
        if (index > reader->leaders.count || !take_extent(&at, &extent))
            return false;
        oom_unless(index < reader->leaders.count || array_push(&reader->leaders, extent));
        reader->leaders.items[index] = extent;
        return true;
    }
    if (!(strcmp(key, "FN") ? take_number(&at, &calls) : take_extent(&at, &extent)) || !*at)
        return false;
    if (!strcmp(key, "FNA")) {
        if (index >= reader->leaders.count)
            return false;
        extent = reader->leaders.items[index];
    }
    function = find_function(reader, at);
    function->top_count = function->calls += calls;
    if (has_extent) {
        function->line = extent.line;
        function->last_line = extent.last_line;
    }
    return true;
}

static bool read_line(struct reader *reader, char *at)
{
    struct model_line line = {.sides = SIDE_HOST};

    if (!take_line_number(&at, &line.number) || !take_number(&at, &line.count.host))
        return false;
    line.count.all = line.count.host;
    oom_unless(!line.number || array_push(&current_file(reader)->lines, line));
    return true;
}

/* "LINE,BLOCK,BRANCH,TAKEN". A block that starts with 'e' is an exception's. */
static bool read_outcome(struct reader *reader, char *at)
{
    struct listed_outcome outcome = {0};
    char *taken = strrchr(at, ',');

    if (!take_line_number(&at, &outcome.line) || !taken || taken++ < at ||
        (strcmp(taken, "-") != 0 && !take_number(&taken, &outcome.count)))
        return false;
    if (*at == 'e')
        return true;
    if (outcome.line != reader->branch_line)
        reader->branch_position = 0;
    reader->branch_line = outcome.line;
    outcome.position = reader->branch_position++;
    oom_unless(array_push(&current_file(reader)->listed, outcome));
    return true;
}

static void start_file(struct reader *reader, const char *path)
{
    set_free(&reader->symbols);
    reader->leaders.count = reader->branch_line = 0;
    reader->source = sources_add(reader->model->sources, path);
    reader->first_function = current_file(reader)->functions.count;
    sources_note_run(reader->model->sources, reader->source, reader->modified_ns);
}

/* Sums, and whatever later versions of lcov add, are passed over. */
static bool read_entry(struct reader *reader, char *text)
{
    const char *key;

    if (span_starts_with(span_of_string(text), LCOV_CAVEAT_PREFIX))
        caveats_add_labelled(reader->caveats, text + strlen(LCOV_CAVEAT_PREFIX));
    if (!*text || *text == '#')
        return true;
    key = strsep(&text, ":");
    if (!text) {
        reader->source = -1;
        return !strcmp(key, "end_of_record");
    }
    if (!strcmp(key, "SF") && *text)
        start_file(reader, text);
    else if (!strcmp(key, "DA"))
        return reader->source >= 0 && read_line(reader, text);
    else if (!strcmp(key, "BRDA"))
        return reader->source >= 0 && read_outcome(reader, text);
    else if (!strcmp(key, "FN") || !strcmp(key, "FNDA") || !strcmp(key, "FNL") ||
             !strcmp(key, "FNA"))
        return reader->source >= 0 && read_function(reader, key, text);
    return true;
}

bool tracefile_add(struct model *model, const char *path, struct caveats *caveats)
{
    struct reader reader = {model, caveats, .source = -1};
    struct source_text text = {0};
    struct buffer entry = {0};
    struct stat status;
    bool sound;

    source_text_read(&text, path);
    sound = !text.error;
    if (!sound)
        log_warning("cannot read %s: %s", path, strerror(-text.error));
    else if (stat(path, &status) == 0)
        reader.modified_ns = modified_ns(&status);
    for (size_t i = 0; sound && i < text.lines.count; i++) {
        buffer_truncate(&entry, 0);
        buffer_append_span(&entry, text.lines.items[i]);
        while (span_ends_with(buffer_span(&entry), " ") ||
               span_ends_with(buffer_span(&entry), "\t"))
            buffer_truncate(&entry, entry.size - 1);
        oom_unless(!entry.failed);
        sound = !entry.size || read_entry(&reader, (char *)entry.data);
        if (!sound)
            log_warning("%s:%zu is no line of a tracefile: %.*s", path, i + 1,
                        SPAN_FORMAT(text.lines.items[i]));
    }
    if (sound && reader.source >= 0) {
        log_warning("cannot read %s: it is cut short, as it does not end with end_of_record", path);
        sound = false;
    }
    set_free(&reader.symbols);
    free(reader.leaders.items);
    buffer_free(&entry);
    source_text_free(&text);
    return sound;
}
