#include "report/format/html_index.h"

#include <inttypes.h>

#include "base/log.h"
#include "report/format/caveats.h"
#include "report/format/hot_tables.h"
#include "report/format/html_page.h"
#include "report/format/markup.h"

static void print_link(FILE *out, const char *source, uint32_t line, const char *text)
{
    fputs("<a href=\"" HTML_SOURCES_FOLDER, out);
    markup_path(out, source);
    fputs(".html", out);
    if (line)
        fprintf(out, "#L%" PRIu32, line);
    fputs("\">", out);
    markup_text(out, text);
    fputs("</a>", out);
}

static void print_heading(FILE *out, const char *text, bool is_number)
{
    fprintf(out, "<th%s><button type=\"button\">%s</button></th>", is_number ? " class=\"n\"" : "",
            text);
}

static void print_file(FILE *out, const struct model_file *file, int measures)
{
    const struct tally *lines = &file->tallies[MEASURE_LINES];

    fputs("<tr><td class=\"name\">", out);
    print_link(out, file->path, 0, path_for_display(file->path));
    fputs(file->no_data ? " <span class=\"tag\">no data</span></td>" : "</td>", out);
    fprintf(out, "<td class=\"n\">%s</td>", count_text(lines->total - lines->covered).text);
    for (int measure = 0; measure < measures; measure++) {
        fprintf(out, "<td data-value=\"%u\">",
                tally_share(file->tallies[measure]) + !file->tallies[measure].total);
        html_page_tally(out, file->tallies[measure]);
        fputs("</td>", out);
    }
    fputs("</tr>\n", out);
}

static void print_files(FILE *out, const struct model *model)
{
    int measures = model->totals[MEASURE_MCDC].total ? MEASURE_COUNT : MEASURE_MCDC;

    fputs("<h2>Files</h2>\n<table id=\"files\" class=\"list\">\n<thead><tr>", out);
    print_heading(out, "File", false);
    print_heading(out, "Lines not run", true);
    for (int measure = 0; measure < measures; measure++)
        print_heading(out, html_measure_name(measure), false);
    fputs("</tr></thead>\n<tbody>\n", out);
    for (size_t i = 0; i < model->files.count; i++)
        print_file(out, &model->files.items[i], measures);
    fputs("</tbody>\n</table>\n", out);
    if (model_hidden_by_default(model))
        fprintf(out,
                "<p class=\"note\">Not shown: %zu system header%s (see --system-headers).</p>\n",
                model->hidden_files, plural(model->hidden_files));
}

static void print_table(FILE *out, const char *title, struct grid *grid)
{
    size_t columns = strlen(grid->columns);

    fprintf(out, "<h2>%s</h2>\n<table class=\"list\">\n<thead><tr>", title);
    for (size_t i = 0; i < columns; i++)
        print_heading(out, grid->cells.items[i].text, grid->columns[i] == 'r');
    fputs("</tr></thead>\n<tbody>\n", out);
    for (size_t i = columns; columns && i < grid->cells.count; i++) {
        const struct cell *cell = &grid->cells.items[i];

        fprintf(out, "%s<td class=\"%s\">", i % columns ? "" : "<tr>",
                grid->columns[i % columns] == 'r' ? "n" : "name");
        if (cell->path)
            print_link(out, cell->path, cell->line, cell->text);
        else
            markup_text(out, cell->text);
        fputs((i + 1) % columns ? "</td>" : "</td></tr>\n", out);
    }
    fputs("</tbody>\n</table>\n", out);
    grid_free(grid);
}

void html_index_print(FILE *out, const struct model *model, const struct caveats *caveats,
                      size_t top)
{
    html_page_start(out, NULL, model->totals);
    if (caveats_any(caveats)) {
        fputs("<ul id=\"caveats\">\n", out);
        format_caveats_markup(out, caveats, "<li>", "</li>\n");
        fputs("</ul>\n", out);
    }
    print_files(out, model);
    if (top) {
        hot_tables_print(out, model, top, print_table);
        fputs("<p class=\"note\">" HOT_TABLES_NOTE "</p>\n", out);
    }
    html_page_end(out);
}
