#include "report/format/lcov.h"

#include <inttypes.h>

#include "report/format/caveats.h"
#include "report/terminal.h"

static void print_tally(FILE *out, const char *key, struct tally tally)
{
    fprintf(out, "%sF:%" PRIu64 "\n%sH:%" PRIu64 "\n", key, tally.total, key, tally.covered);
}

static void print_functions(FILE *out, const struct model_file *file)
{
    for (int with_calls = 0; with_calls <= 1; with_calls++) {
        for (size_t i = 0; i < file->functions.count; i++) {
            const struct model_function *function = &file->functions.items[i];

            fprintf(out, "%s:%" PRIu64 ",", with_calls ? "FNDA" : "FN",
                    with_calls ? function->calls : function->line);
            print_safely(out, function->symbol);
            putc('\n', out);
        }
    }
    print_tally(out, "FN", file->tallies[MEASURE_FUNCTIONS]);
}

static void print_branches(FILE *out, const struct model_file *file)
{
    for (size_t i = 0; i < file->outcomes.count; i++) {
        const struct model_outcome *outcome = &file->outcomes.items[i];

        fprintf(out, "BRDA:%" PRIu32 ",%" PRIu32 ",%" PRIu32 ",", outcome->line, outcome->branch,
                outcome->number);
        if (outcome->reached)
            fprintf(out, "%" PRIu64 "\n", outcome->count.all);
        else
            fputs("-\n", out);
    }
    print_tally(out, "BR", file->tallies[MEASURE_BRANCHES]);
}

static void print_file(FILE *out, const struct model_file *file, const char *root)
{
    fputs("SF:", out);
    print_safely(out, path_within(root, file->path));
    putc('\n', out);
    print_functions(out, file);
    for (size_t i = 0; i < file->lines.count; i++)
        if (file->lines.items[i].state == LINE_COUNTED)
            fprintf(out, "DA:%" PRIu32 ",%" PRIu64 "\n", file->lines.items[i].number,
                    file->lines.items[i].count.all);
    print_branches(out, file);
    print_tally(out, "L", file->tallies[MEASURE_LINES]);
    fputs("end_of_record\n", out);
}

void format_lcov(FILE *out, const struct model *model, const struct caveats *caveats,
                 const char *root)
{
    for (size_t i = 0; i < model->files.count; i++)
        if (model->files.items[i].tallies[MEASURE_LINES].total)
            print_file(out, &model->files.items[i], root);
    /* Comments go last, since some readers tell the format by its first line. */
    format_caveats_lines(out, caveats, LCOV_CAVEAT_PREFIX);
}
