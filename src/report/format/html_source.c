#include "report/format/html_source.h"

#include <inttypes.h>

#include "report/format/caveats.h"
#include "report/format/html_page.h"
#include "report/format/markup.h"
#include "report/terminal.h"

/* Each level of heat stands for a quarter of the level above it. */
#define HEAT_LEVELS 5
#define HEAT_STEP 4

struct page {
    FILE *out;
    const struct model_file *file;
    struct heat_scale scale;
    /* Which columns it has. */
    unsigned sides;
    bool has_instructions, has_warps, has_uniform;
    size_t outcome, decision; /* The first that are not yet printed. */
};

struct heat_scale heat_scale_of(const struct model *model)
{
    struct heat_scale scale = {0};

    for (size_t i = 0; i < model->files.count; i++) {
        for (size_t j = 0; j < model->files.items[i].lines.count; j++) {
            const struct model_line *line = &model->files.items[i].lines.items[j];

            count_raise(&scale.host, line->count.host);
            count_raise(&scale.device, line->count.device);
            count_raise(&scale.instructions, line->instructions);
        }
    }
    return scale;
}

/* With `highest` 0, the cell shows no heat. */
static void print_count(FILE *out, uint64_t count, uint64_t highest, bool uncertain, bool is_least)
{
    int level = count && highest > 1 ? HEAT_LEVELS : 0;

    for (uint64_t floor = highest / HEAT_STEP; level && count <= floor; floor /= HEAT_STEP)
        level--;
    if (level)
        fprintf(out, "<td class=\"heat%d\">", level);
    else
        fputs("<td>", out);
    fprintf(out, "%s%s%s</td>", uncertain ? "~" : "", count_text(count).text, is_least ? "+" : "");
}

static void print_side(const struct page *page, const struct model_line *line, enum side side)
{
    if (!(page->sides & side))
        return;
    if (line->state == LINE_UNMEASURED)
        fputs("<td title=\"Unmeasured\">?</td>", page->out);
    else if (!(line->sides & side))
        fputs("<td></td>", page->out);
    else if (side == SIDE_HOST)
        print_count(page->out, line->count.host, page->scale.host,
                    line->uncertain && line->sides == SIDE_HOST, false);
    else /* Where instructions were counted, they show the heat. */
        print_count(page->out, line->count.device, page->has_instructions ? 0 : page->scale.device,
                    line->uncertain, line->ran_uncounted);
}

static void print_work(const struct page *page, const struct model_line *line)
{
    const struct lanes *lanes = &line->lanes;
    FILE *out = page->out;

    if (line->instructions)
        print_count(out, line->instructions, page->scale.instructions, false, line->ran_uncounted);
    else if (page->has_instructions)
        fputs("<td></td>", out);
    if (lanes->warps)
        fprintf(out, "<td%s>%.1f</td>", lanes->threads < 16 * lanes->warps ? " class=\"idle\"" : "",
                (double)lanes->threads / (double)lanes->warps);
    else if (page->has_warps)
        fputs("<td></td>", out);
    if (lanes->checked_threads)
        fprintf(out, "<td>%u%%</td>",
                (unsigned)(100.0 * (double)lanes->converged / (double)lanes->checked_threads));
    else if (page->has_uniform)
        fputs("<td></td>", out);
}

static void describe_branch(FILE *out, const struct model_outcome *outcomes, size_t count)
{
    static const char *const ways[] = {"true ", "false ", ""};

    if (outcomes->column > 1)
        fprintf(out, "Branch at column %" PRIu32 ": ", outcomes->column);
    else
        fputs("Branch: ", out);
    for (size_t i = 0; i < count; i++)
        fprintf(out, "%s%s%s", i ? ", " : "", ways[outcomes[i].way],
                outcomes[i].count.all            ? count_text(outcomes[i].count.all).text
                : outcomes[i].way == WAY_UNNAMED ? "never taken"
                                                 : "never");
}

/* Of the outcomes from `first` up to the page's next. */
static void describe_branches(const struct page *page, size_t first, bool only_untaken,
                              const char *before, const char *after)
{
    const struct model_outcome *all = page->file->outcomes.items;

    for (size_t end = first; first < page->outcome; first = end) {
        bool untaken = false;

        for (; end < page->outcome && all[end].branch == all[first].branch; end++)
            untaken |= !all[end].count.all;
        if (untaken || !only_untaken) {
            fputs(before, page->out);
            describe_branch(page->out, all + first, end - first);
            fputs(after, page->out);
        }
    }
}

static void describe_decision(FILE *out, const struct model_decision *decision)
{
    unsigned shown = __builtin_popcountll(decision->shown);
    unsigned total = decision->conditions - decision->constants;
    const char *separator = " (";

    fprintf(out,
            "<div class=\"remark%s\">MC/DC at column %" PRIu32
            ": %u of %u conditions decided on their own",
            shown < total ? " untaken" : "", decision->column, shown, total);
    for (uint32_t i = 0; shown < total && i < decision->conditions && i < 64; i++) {
        if (!(decision->shown >> i & 1)) {
            fprintf(out, "%snot number %" PRIu32, separator, i + 1);
            separator = ", ";
        }
    }
    fputs(shown < total ? ")</div>" : "</div>", out);
}

static const char *class_of(const struct model_line *line, struct tally branches)
{
    if (!line->number)
        return "plain";
    if (line->state != LINE_COUNTED)
        return line->state == LINE_EXCLUDED ? "excluded" : "unmeasured";
    return !line->count.all ? "missed" : branches.covered < branches.total ? "partial" : "covered";
}

static void print_line(struct page *page, uint32_t number, const struct model_line *line)
{
    const struct model_file *file = page->file;
    size_t first = page->outcome;
    struct tally branches = model_take_outcomes(file, number, &page->outcome);
    FILE *out = page->out;

    fprintf(out,
            "<tr id=\"L%" PRIu32 "\" class=\"%s\"><th><a href=\"#L%" PRIu32 "\">%" PRIu32
            "</a></th>",
            number, class_of(line, branches), number, number);
    print_side(page, line, SIDE_HOST);
    print_side(page, line, SIDE_DEVICE);
    print_work(page, line);
    if (branches.total) {
        fputs("<td class=\"branches\" title=\"", out);
        describe_branches(page, first, false, "", "&#10;");
        fprintf(out, "\">%" PRIu64 "/%" PRIu64 "</td>", branches.covered, branches.total);
    } else if (file->outcomes.count) {
        fputs("<td></td>", out);
    }
    fputs("<td><code>", out);
    markup_span(out, source_text_line(&file->text, number));
    fputs("</code>", out);
    if (line->count.all)
        describe_branches(page, first, true, "<div class=\"remark untaken\">", "</div>");
    for (; page->decision < file->decisions.count &&
           file->decisions.items[page->decision].line == number;
         page->decision++)
        describe_decision(out, &file->decisions.items[page->decision]);
    fputs("</td></tr>\n", out);
}

static void print_headings(struct page *page)
{
    const struct model_file *file = page->file;

    for (size_t i = 0; i < file->lines.count; i++) {
        page->sides |= file->lines.items[i].sides;
        page->has_instructions |= file->lines.items[i].instructions > 0;
        page->has_warps |= file->lines.items[i].lanes.warps > 0;
        page->has_uniform |= file->lines.items[i].lanes.checked_threads > 0;
    }
    fprintf(page->out, "<thead><tr><th>Line</th>%s%s%s%s%s%s<th>Source</th></tr></thead>\n",
            page->sides & SIDE_HOST ? "<th>Host</th>" : "",
            page->sides & SIDE_DEVICE ? "<th>Device</th>" : "",
            page->has_instructions ? "<th>Instructions</th>" : "",
            page->has_warps ? "<th>Active lanes</th>" : "",
            page->has_uniform ? "<th>In full warps</th>" : "",
            file->outcomes.count ? "<th>Branches</th>" : "");
}

/* Counted lines are shown even if they lie beyond the text, or that is missing. */
static void print_lines(struct page *page)
{
    static const struct model_line no_code;
    const struct model_file *file = page->file;
    uint32_t number = 1;

    for (size_t at = 0; number <= file->text.lines.count || at < file->lines.count; number++) {
        if (number > file->text.lines.count)
            number = file->lines.items[at].number;
        print_line(page, number,
                   at < file->lines.count && file->lines.items[at].number == number
                       ? &file->lines.items[at++]
                       : &no_code);
    }
}

static void print_notices(FILE *out, const struct model_file *file, const struct caveats *caveats)
{
    struct buffer labels = {0};

    format_caveats_labels(caveats, &labels);
    if (labels.size) {
        fputs("<p id=\"caveats\">Caveats (see the ", out);
        html_page_link_index(out, file->path, "index");
        fprintf(out, "): %s</p>\n", buffer_string(&labels));
    }
    if (file->text.error)
        fprintf(out, "<p class=\"note\">The source cannot be read: %s.</p>\n",
                strerror(-file->text.error));
    fputs("<p class=\"note\" id=\"keys\"><kbd>n</kbd> <kbd>p</kbd> next and previous lines not run "
          "<kbd>b</kbd> next untaken branch <kbd>h</kbd> next hot line</p>\n",
          out);
    buffer_free(&labels);
}

void html_source_print(FILE *out, const struct model_file *file, struct heat_scale scale,
                       const struct caveats *caveats)
{
    struct page page = {out, file, .scale = scale};

    html_page_start(out, file->path, file->tallies);
    print_notices(out, file, caveats);
    fputs("<table id=\"source\">\n", out);
    print_headings(&page);
    fputs("<tbody>\n", out);
    print_lines(&page);
    fputs("</tbody>\n</table>\n", out);
    html_page_end(out);
}
