#include "report/format/cobertura.h"

#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/oom.h"
#include "base/sort.h"
#include "report/format/caveats.h"
#include "report/format/markup.h"

static void go_up(struct buffer *folder)
{
    buffer_truncate(folder, strrchr(buffer_string(folder), '/') - buffer_string(folder));
}

static size_t count_within(const struct model *model, const struct buffer *folder)
{
    size_t count = 0;

    for (size_t i = 0; i < model->files.count; i++)
        count += path_within(buffer_string(folder), model->files.items[i].path) !=
                 model->files.items[i].path;
    return count;
}

static bool is_top_of_checkout(const struct buffer *folder)
{
    struct buffer path = {0};
    bool found;

    buffer_printf(&path, "%s/.git", buffer_string(folder));
    found = access(buffer_string(&path), F_OK) == 0;
    buffer_free(&path);
    return found;
}

/* GitLab shows a file only if its name is its path in the repository. */
static void find_project(const struct model *model, struct buffer *folder)
{
    path_normalise(span_of_string("."), folder);
    while (folder->size && !is_top_of_checkout(folder))
        go_up(folder);
    if (!folder->size)
        path_normalise(span_of_string("."), folder);
    if (!model->files.count || count_within(model, folder))
        return;
    path_normalise(span_of_string(model->files.items[0].path), folder);
    while (folder->size && count_within(model, folder) < model->files.count)
        go_up(folder);
}

static void print_rates(FILE *out, const struct tally *tallies)
{
    static const struct {
        enum measure measure;
        const char *name;
    } rates[] = {{MEASURE_LINES, "line"}, {MEASURE_BRANCHES, "branch"}};

    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        struct tally tally = tallies[rates[i].measure];
        uint64_t share = tally.total ? 10000 * tally.covered / tally.total : 10000;

        fprintf(out, " %s-rate=\"%" PRIu64 ".%04" PRIu64 "\"", rates[i].name, share / 10000,
                share % 10000);
    }
    fputs(" complexity=\"0\"", out);
}

static void print_lines(FILE *out, const struct model_file *file)
{
    size_t outcome = 0;

    for (size_t i = 0; i < file->lines.count; i++) {
        const struct model_line *line = &file->lines.items[i];
        struct tally branches = model_take_outcomes(file, line->number, &outcome);

        if (line->state != LINE_COUNTED)
            continue;
        fprintf(out, "<line number=\"%" PRIu32 "\" hits=\"%" PRIu64 "\"", line->number,
                line->count.all);
        if (branches.total)
            fprintf(out, " branch=\"true\" condition-coverage=\"%u%% (%" PRIu64 "/%" PRIu64 ")\"",
                    tally_share(branches) / 10, branches.covered, branches.total);
        fputs("/>\n", out);
    }
}

static void print_class(FILE *out, const struct model_file *file, const char *root)
{
    fputs("<class name=\"", out);
    markup_text(out, file_base_name(file->path));
    fputs("\" filename=\"", out);
    markup_text(out, path_within(root, file->path));
    putc('"', out);
    print_rates(out, file->tallies);
    fputs(">\n<methods/>\n<lines>\n", out);
    print_lines(out, file);
    fputs("</lines>\n</class>\n", out);
}

static struct span folder_of(const char *path)
{
    size_t size = file_base_name(path) - path;

    return span_of(path, size - (size > 0));
}

static int by_folder(const void *left, const void *right)
{
    const char *a = (*(const struct model_file *const *)left)->path;
    const char *b = (*(const struct model_file *const *)right)->path;

    ORDER_BY(folder_of(a).size, folder_of(b).size);
    return strcmp(a, b);
}

static void print_package(FILE *out, const struct model_file *const *files, size_t count,
                          const char *root)
{
    struct span name = folder_of(path_within(root, files[0]->path));
    struct tally tallies[MEASURE_COUNT] = {0};

    for (size_t i = 0; i < count; i++)
        tallies_add(tallies, files[i]->tallies);
    fputs("<package name=\"", out);
    markup_span(out, name.size ? name : span_of_string("."));
    putc('"', out);
    print_rates(out, tallies);
    fputs(">\n<classes>\n", out);
    for (size_t i = 0; i < count; i++)
        print_class(out, files[i], root);
    fputs("</classes>\n</package>\n", out);
}

static void print_packages(FILE *out, const struct model *model, const char *root)
{
    ARRAY(const struct model_file *) files = {0};

    for (size_t i = 0; i < model->files.count; i++)
        if (model->files.items[i].tallies[MEASURE_LINES].total)
            oom_unless(array_push(&files, &model->files.items[i]));
    array_sort(&files, by_folder);
    for (size_t first = 0, end = 0; first < files.count; first = end) {
        while (end < files.count &&
               span_equal(folder_of(files.items[first]->path), folder_of(files.items[end]->path)))
            end++;
        print_package(out, files.items + first, end - first, root);
    }
    free(files.items);
}

void format_cobertura(FILE *out, const struct model *model, const struct caveats *caveats,
                      const char *root)
{
    const struct tally *lines = &model->totals[MEASURE_LINES];
    const struct tally *branches = &model->totals[MEASURE_BRANCHES];
    struct buffer project = {0};

    if (!root) {
        find_project(model, &project);
        root = buffer_string(&project);
    }
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<coverage", out);
    print_rates(out, model->totals);
    fprintf(out,
            " lines-covered=\"%" PRIu64 "\" lines-valid=\"%" PRIu64 "\" branches-covered=\"%" PRIu64
            "\" branches-valid=\"%" PRIu64 "\" version=\"gpuprof %s\" timestamp=\"%lld\">\n",
            lines->covered, lines->total, branches->covered, branches->total, PACKAGE_VERSION,
            (long long)time(NULL));
    fputs("<sources>\n<source>", out);
    markup_text(out, *root ? root : "/");
    fputs("</source>\n</sources>\n<packages>\n", out);
    print_packages(out, model, root);
    fputs("</packages>\n</coverage>\n", out);
    /* The DTD has no element for them, and a comment may not hold the "--" of an option. */
    format_caveats_markup(out, caveats, "<?gpuprof ", "?>\n");
    buffer_free(&project);
}
