#include "cli/text.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/cli.h"
#include "cli/demangle.h"
#include "cli/output.h"
#include "cli/terminal.h"

#define SOURCE_WIDTH 60
/* An IR-level function's first counter is at its entry only if the profile says so. */
#define PROFILE_FLAG_ENTRY_FIRST (UINT64_C(1) << 58)

struct ranked {
    uint64_t weight;
    size_t position;
};

struct ranking {
    ARRAY(struct ranked) rows;
};

const char *text_short_path(const char *path)
{
    char *here = getcwd(NULL, 0);
    size_t size = here ? strlen(here) : 0;
    bool inside = here && !strncmp(path, here, size) && path[size] == '/';

    free(here);
    return inside ? path + size + 1 : path;
}

char *text_source_line(const char *path, uint32_t line)
{
    struct span file, rest;
    size_t size = 0;
    char *text;

    file_map(path, &file);
    for (rest = file; rest.size && line > 1; rest = span_skip(rest, 1))
        line -= rest.data[0] == '\n';
    while (rest.size && (rest.data[0] == ' ' || rest.data[0] == '\t'))
        rest = span_skip(rest, 1);
    while (size < rest.size && rest.data[size] != '\n' && rest.data[size] != '\r' &&
           (size < SOURCE_WIDTH || (rest.data[size] & 0xc0) == 0x80))
        size++;
    text = strndup(size ? (const char *)rest.data : "", size);
    cli_need(text);
    for (char *tab = text; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    file_unmap(file);
    return text;
}

static void rank(struct ranking *ranking, size_t position, uint64_t weight)
{
    cli_need(!weight || array_push(&ranking->rows, (struct ranked){weight, position}));
}

static int heaviest_first(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;

    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    return a->position < b->position ? -1 : 1;
}

/* How many rows to show. */
static size_t sort_ranking(struct ranking *ranking, size_t top)
{
    if (ranking->rows.count)
        qsort(ranking->rows.items, ranking->rows.count, sizeof(struct ranked), heaviest_first);
    return ranking->rows.count < top ? ranking->rows.count : top;
}

/* Rounded down, so that 100% means all. */
static void add_tallies(struct grid *grid, const struct tally *tallies, int measures)
{
    for (int i = 0; i < measures; i++) {
        uint64_t share = tallies[i].total ? 1000 * tallies[i].covered / tallies[i].total : 0;
        enum colour colour = share == 1000  ? COLOUR_GREEN
                             : share >= 800 ? COLOUR_YELLOW
                                            : COLOUR_RED;

        if (tallies[i].total) {
            grid_add(grid, colour, "%" PRIu64 ".%" PRIu64 "%%", share / 10, share % 10);
            grid_add(grid, COLOUR_NONE, "%" PRIu64 "/%" PRIu64, tallies[i].covered,
                     tallies[i].total);
        } else {
            grid_add(grid, COLOUR_NONE, "-");
            grid_add(grid, COLOUR_NONE, "%s", "");
        }
    }
}

static void print_files(FILE *out, const struct catalog *catalog, const struct coverage *coverage)
{
    int measures = coverage->has_mcdc ? MEASURE_COUNT : MEASURE_MCDC;
    struct grid grid;

    grid_start(&grid, coverage->has_mcdc ? "lrlrlrlrl" : "lrlrlrl", "File", "Lines", "",
               "Functions", "", "Branches", "", "MC/DC", "");
    for (size_t i = 0; i < coverage->files.count; i++) {
        if (!coverage->files.items[i].tallies[MEASURE_LINES].total)
            continue;
        grid_add(&grid, COLOUR_NONE, "%s", text_short_path(coverage->files.items[i].path));
        add_tallies(&grid, coverage->files.items[i].tallies, measures);
    }
    grid_add(&grid, COLOUR_BOLD, "Total");
    add_tallies(&grid, coverage->totals, measures);
    grid_print(&grid, out);
    if (catalog->hidden_files && !catalog->sources.includes.count &&
        !catalog->sources.excludes.count)
        fprintf(out, "Not shown: %zu system header%s (see --system-headers).\n",
                catalog->hidden_files, plural(catalog->hidden_files));
}

static bool counts_calls(const struct function *function)
{
    return function->counters.count &&
           (!(function->flags & PROFILE_FLAG_IR) || function->flags & PROFILE_FLAG_ENTRY_FIRST);
}

static uint64_t highest_count(const struct function *function)
{
    uint64_t highest = 0;

    for (size_t i = 0; i < function->counters.count; i++)
        if (function->counters.items[i].count > highest)
            highest = function->counters.items[i].count;
    return highest;
}

static void print_functions(FILE *out, const struct catalog *catalog, size_t top)
{
    struct ranking ranking = {0};
    struct grid grid;
    size_t shown;

    for (size_t i = 0; i < catalog->functions.count; i++)
        rank(&ranking, i, highest_count(&catalog->functions.items[i]));
    shown = sort_ranking(&ranking, top);
    fprintf(out, "Hottest functions (%zu of %zu ran)\n", ranking.rows.count,
            catalog->functions.count);
    grid_start(&grid, "rrll", "Top count", "Calls", "Side", "Function");
    for (size_t i = 0; i < shown; i++) {
        const struct function *function = &catalog->functions.items[ranking.rows.items[i].position];
        char *name = demangle(function->name);

        grid_add_count(&grid, ranking.rows.items[i].weight);
        if (counts_calls(function))
            grid_add_count(&grid, function->counters.items[0].count);
        else
            grid_add(&grid, COLOUR_NONE, "-");
        grid_add(&grid, COLOUR_NONE, "%s", function_sides(function));
        grid_add(&grid, COLOUR_NONE, "%s", name);
        free(name);
    }
    grid_print(&grid, out);
    free(ranking.rows.items);
}

/* Braces and #if lines take the count of what surrounds them. */
static bool is_filler(const char *source)
{
    if (*source == '#')
        return !strstr(source, "define ");
    return *source && !source[strspn(source, "{}; ")];
}

static void print_lines(FILE *out, const struct coverage *coverage, size_t top)
{
    struct ranking ranking = {0};
    struct grid grid;
    size_t shown = 0;

    for (size_t i = 0; i < coverage->lines.count; i++)
        rank(&ranking, i, coverage->lines.items[i].count);
    top = sort_ranking(&ranking, top);
    fputs("\nHottest lines\n", out);
    grid_start(&grid, "rll", "Count", "Line", "Source");
    for (size_t i = 0; i < ranking.rows.count && shown < top; i++) {
        const struct line_count *line = &coverage->lines.items[ranking.rows.items[i].position];
        char *source = text_source_line(line->path, line->line);

        if (!is_filler(source)) {
            grid_add_count(&grid, line->count);
            grid_add(&grid, COLOUR_NONE, "%s:%" PRIu32, text_short_path(line->path), line->line);
            grid_add(&grid, COLOUR_NONE, "%s", source);
            shown++;
        }
        free(source);
    }
    grid_print(&grid, out);
    free(ranking.rows.items);
}

void text_report(FILE *out, const struct catalog *catalog, const struct coverage *coverage,
                 size_t top)
{
    if (coverage)
        print_files(out, catalog, coverage);
    if (!top)
        return;
    if (coverage)
        putc('\n', out);
    print_functions(out, catalog, top);
    if (coverage)
        print_lines(out, coverage, top);
}

void text_functions_as_json(FILE *out, const struct catalog *catalog)
{
    fputs("{\"type\":\"gpuprof.functions\",\"version\":1,\"functions\":[", out);
    for (size_t i = 0; i < catalog->functions.count; i++) {
        const struct function *function = &catalog->functions.items[i];
        char *name = demangle(function->name);

        fputs(i ? ",\n{\"symbol\":" : "\n{\"symbol\":", out);
        output_json_string(out, function->name);
        fputs(",\"name\":", out);
        output_json_string(out, name);
        fprintf(out, ",\"side\":\"%s\",\"counters\":[", function_sides(function));
        for (size_t j = 0; j < function->counters.count; j++)
            fprintf(out, "%s%" PRIu64, j ? "," : "", function->counters.items[j].count);
        fputs("]}", out);
        free(name);
    }
    fputs("\n]}\n", out);
}
