#include "report/format/hot_tables.h"

#include <inttypes.h>

#include "base/oom.h"
#include "base/sort.h"
#include "report/function_name.h"
#include "report/model/hot_spots.h"

static void add_if_known(struct grid *grid, bool known, uint64_t count, bool is_least)
{
    grid_add(grid, COLOUR_NONE, "%s%s", known ? count_text(count).text : "-",
             known && is_least ? "+" : "");
}

/* The mean number of active lanes in a warp. */
static void add_lanes(struct grid *grid, uint64_t threads, uint64_t warps)
{
    if (warps)
        grid_add(grid, COLOUR_NONE, "%.1f", (double)threads / (double)warps);
    else
        grid_add(grid, COLOUR_NONE, "-");
}

static void fill_kernels(struct grid *grid, const struct hot_spots *hot)
{
    if (hot->has_warps)
        grid_start(grid, "rrrrl", "Instructions", "Launches", "Threads", "Active lanes", "Kernel");
    else
        grid_start(grid, "rrrl", "Instructions", "Launches", "Threads", "Kernel");
    for (size_t i = 0; i < hot->kernels.count; i++) {
        const struct model_kernel *kernel = hot->kernels.items[i].kernel;
        bool is_least = kernel->symbol ? kernel->ran_uncounted : hot->has_uncounted;

        add_if_known(grid, true, kernel->instructions, is_least);
        add_if_known(grid, kernel->symbol && kernel->launches, kernel->launches, is_least);
        add_if_known(grid, kernel->symbol, kernel->threads, is_least);
        if (hot->has_warps)
            add_lanes(grid, kernel->instructions_in_warps, kernel->warp_instructions);
        grid_add(grid, COLOUR_NONE, "%s", hot->kernels.items[i].name);
    }
}

static void fill_functions(struct grid *grid, const struct hot_spots *hot)
{
    if (hot->has_instructions)
        grid_start(grid, "rrrll", "Instructions", "Top count", "Calls", "Side", "Function");
    else
        grid_start(grid, "rrll", "Top count", "Calls", "Side", "Function");
    for (size_t i = 0; i < hot->functions.count; i++) {
        const struct hot_function *row = &hot->functions.items[i];
        bool is_least = row->function.ran_uncounted;

        if (hot->has_instructions)
            add_if_known(grid, row->function.instructions, row->function.instructions, is_least);
        add_if_known(grid, true, row->function.top_count, is_least);
        add_if_known(grid, row->function.has_calls, row->function.calls, is_least);
        grid_add(grid, COLOUR_NONE, "%s", sides_name(row->function.sides));
        grid_add(grid, COLOUR_NONE, "%s", row->name);
        if (row->file)
            grid_link(grid, row->file->path, row->function.line);
    }
}

static void fill_lines(struct grid *grid, const struct hot_spots *hot)
{
    bool has_lanes = hot->has_instructions && hot->has_warps;

    if (has_lanes)
        grid_start(grid, "rrrll", "Instructions", "Count", "Active lanes", "Line", "Source");
    else if (hot->has_instructions)
        grid_start(grid, "rrll", "Instructions", "Count", "Line", "Source");
    else
        grid_start(grid, "rll", "Count", "Line", "Source");
    for (size_t i = 0; i < hot->lines.count; i++) {
        const struct hot_line *row = &hot->lines.items[i];
        const struct model_line *line = row->line;

        if (hot->has_instructions)
            add_if_known(grid, line->instructions, line->instructions, line->ran_uncounted);
        grid_add(grid, COLOUR_NONE, "%s%s%s", line->uncertain ? "~" : "",
                 count_text(line->count.all).text, line->ran_uncounted ? "+" : "");
        if (has_lanes)
            add_lanes(grid, line->lanes.threads, line->lanes.warps);
        grid_add(grid, COLOUR_NONE, "%s:%" PRIu32, path_for_display(row->file->path), line->number);
        grid_link(grid, row->file->path, line->number);
        grid_add(grid, COLOUR_NONE, "%s", row->source);
    }
}

static int busiest_site_first(const void *left, const void *right)
{
    const struct model_target *a = *(const void *const *)left, *b = *(const void *const *)right;

    ORDER_BY(b->site_count, a->site_count);
    ORDER_BY(a, b);
    return 0;
}

static void add_name(struct grid *grid, const char *symbol)
{
    char *name = demangle(symbol);

    grid_add(grid, COLOUR_NONE, "%s", name ? name : symbol);
    free(name);
}

/* Every target of the `top` busiest sites. */
static void fill_targets(struct grid *grid, const struct model *model, size_t top)
{
    ARRAY(const struct model_target *) rows = {0};
    uint64_t left = 0; /* The calls of the current site that are yet to be shown. */

    for (size_t i = 0; i < model->targets.count; i++)
        oom_unless(array_push(&rows, &model->targets.items[i]));
    array_sort(&rows, busiest_site_first);
    grid_start(grid, "rrrll", "Calls", "Share", "Site", "Caller", "Target");
    for (size_t i = 0; i < rows.count && (left || top--); i++) {
        const struct model_target *row = rows.items[i];

        left = (left ? left : row->site_count) - row->count;
        grid_add_count(grid, row->count);
        grid_add(grid, COLOUR_NONE, "%.1f%%", 100 * (double)row->count / (double)row->site_count);
        grid_add_count(grid, row->site + 1);
        add_name(grid, row->caller);
        add_name(grid, row->target ? row->target : "(others)");
    }
    free(rows.items);
}

void hot_tables_print(FILE *out, const struct model *model, size_t top, hot_table_print print)
{
    struct hot_spots hot = {0};
    struct grid grid;
    char title[100];

    hot_spots_find(&hot, model, top);
    if (hot.kernels.count) {
        fill_kernels(&grid, &hot);
        print(out, "Hottest kernels", &grid);
    }
    if (hot.function_count) {
        snprintf(title, sizeof(title), "Hottest functions (%zu of %zu ran)", hot.functions_run,
                 hot.function_count);
        fill_functions(&grid, &hot);
        print(out, title, &grid);
    }
    if (hot.lines.count) {
        fill_lines(&grid, &hot);
        print(out, "Hottest lines", &grid);
    }
    if (model->targets.count) {
        fill_targets(&grid, model, top);
        print(out, "Hottest indirect calls", &grid);
    }
    hot_spots_free(&hot);
}
