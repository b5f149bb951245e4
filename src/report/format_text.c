#include "report/format_text.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/oom.h"
#include "report/demangle.h"
#include "report/source_text.h"
#include "report/terminal.h"

/* An IR-level function's first counter is at its entry only if the profile says so. */
#define PROFILE_FLAG_ENTRY_FIRST (UINT64_C(1) << 58)

struct ranked {
    uint64_t weight;
    size_t position;
};

struct ranking {
    ARRAY(struct ranked) rows;
};

static void rank(struct ranking *ranking, size_t position, uint64_t weight)
{
    oom_unless(!weight || array_push(&ranking->rows, (struct ranked){weight, position}));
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

static void print_files(FILE *out, const struct functions *functions, const struct summary *summary)
{
    int measures = summary->has_mcdc ? MEASURE_COUNT : MEASURE_MCDC;
    struct grid grid;

    grid_start(&grid, summary->has_mcdc ? "lrlrlrlrl" : "lrlrlrl", "File", "Lines", "", "Functions",
               "", "Branches", "", "MC/DC", "");
    for (size_t i = 0; i < summary->files.count; i++) {
        if (!summary->files.items[i].tallies[MEASURE_LINES].total)
            continue;
        grid_add(&grid, COLOUR_NONE, "%s", source_short_path(summary->files.items[i].path));
        add_tallies(&grid, summary->files.items[i].tallies, measures);
    }
    grid_add(&grid, COLOUR_BOLD, "Total");
    add_tallies(&grid, summary->totals, measures);
    grid_print(&grid, out);
    if (functions->hidden_files && !functions->sources.includes.count &&
        !functions->sources.excludes.count)
        fprintf(out, "Not shown: %zu system header%s (see --system-headers).\n",
                functions->hidden_files, plural(functions->hidden_files));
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

static void print_functions(FILE *out, const struct functions *functions, size_t top)
{
    struct ranking ranking = {0};
    struct grid grid;
    size_t shown;

    for (size_t i = 0; i < functions->list.count; i++)
        rank(&ranking, i, highest_count(&functions->list.items[i]));
    shown = sort_ranking(&ranking, top);
    fprintf(out, "Hottest functions (%zu of %zu ran)\n", ranking.rows.count, functions->list.count);
    grid_start(&grid, "rrll", "Top count", "Calls", "Side", "Function");
    for (size_t i = 0; i < shown; i++) {
        const struct function *function = &functions->list.items[ranking.rows.items[i].position];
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

static void print_lines(FILE *out, const struct summary *summary, size_t top)
{
    struct ranking ranking = {0};
    struct grid grid;
    size_t shown = 0;

    for (size_t i = 0; i < summary->lines.count; i++)
        rank(&ranking, i, summary->lines.items[i].count);
    top = sort_ranking(&ranking, top);
    fputs("\nHottest lines\n", out);
    grid_start(&grid, "rll", "Count", "Line", "Source");
    for (size_t i = 0; i < ranking.rows.count && shown < top; i++) {
        const struct line_count *line = &summary->lines.items[ranking.rows.items[i].position];
        char *source = source_line_text(line->path, line->line);

        if (!is_filler(source)) {
            grid_add_count(&grid, line->count);
            grid_add(&grid, COLOUR_NONE, "%s:%" PRIu32, source_short_path(line->path), line->line);
            grid_add(&grid, COLOUR_NONE, "%s", source);
            shown++;
        }
        free(source);
    }
    grid_print(&grid, out);
    free(ranking.rows.items);
}

void format_text(FILE *out, const struct functions *functions, const struct summary *summary,
                 size_t top)
{
    if (summary)
        print_files(out, functions, summary);
    if (!top)
        return;
    if (summary)
        putc('\n', out);
    print_functions(out, functions, top);
    if (summary)
        print_lines(out, summary, top);
}
