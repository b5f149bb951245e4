#include "report/format/text.h"

#include <inttypes.h>

#include "base/log.h"
#include "report/format/caveats.h"
#include "report/format/hot_tables.h"

static void add_tallies(struct grid *grid, const struct tally *tallies, int measures)
{
    for (int i = 0; i < measures; i++) {
        unsigned share = tally_share(tallies[i]);
        enum colour colour = share == 1000               ? COLOUR_GREEN
                             : share >= TALLY_FAIR_SHARE ? COLOUR_YELLOW
                                                         : COLOUR_RED;

        if (tallies[i].total) {
            grid_add(grid, colour, "%u.%u%%", share / 10, share % 10);
            grid_add(grid, COLOUR_NONE, "%" PRIu64 "/%" PRIu64, tallies[i].covered,
                     tallies[i].total);
        } else {
            grid_add(grid, COLOUR_NONE, "-");
            grid_add(grid, COLOUR_NONE, "%s", "");
        }
    }
}

static void print_files(FILE *out, const struct model *model)
{
    bool has_mcdc = model->totals[MEASURE_MCDC].total;
    int measures = has_mcdc ? MEASURE_COUNT : MEASURE_MCDC;
    struct grid grid;

    grid_start(&grid, has_mcdc ? "lrlrlrlrl" : "lrlrlrl", "File", "Lines", "", "Functions", "",
               "Branches", "", "MC/DC", "");
    for (size_t i = 0; i < model->files.count; i++) {
        const struct model_file *file = &model->files.items[i];

        grid_add(&grid, COLOUR_NONE, "%s%s", path_for_display(file->path),
                 file->no_data ? " (no data)" : "");
        add_tallies(&grid, file->tallies, measures);
    }
    grid_add(&grid, COLOUR_BOLD, "Total");
    add_tallies(&grid, model->totals, measures);
    grid_print(&grid, out);
    if (model_hidden_by_default(model))
        fprintf(out, "Not shown: %zu system header%s (see --system-headers).\n",
                model->hidden_files, plural(model->hidden_files));
}

static void print_table(FILE *out, const char *title, struct grid *grid)
{
    fprintf(out, "%s\n", title);
    grid_print(grid, out);
    putc('\n', out);
}

void format_text(FILE *out, const struct model *model, const struct caveats *caveats, size_t top)
{
    bool has_files = model->files.count || model->changed_since;

    if (has_files)
        print_files(out, model);
    if (top) {
        fputs(has_files ? "\n" : "", out);
        hot_tables_print(out, model, top, print_table);
        fputs(HOT_TABLES_NOTE "\n", out);
    }
    fputs(caveats_any(caveats) ? "\n" : "", out);
    format_caveats_lines(out, caveats, "");
}
