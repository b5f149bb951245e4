#include "report/model/review.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "report/function_name.h"
#include "report/walk.h"

#define MOST_NAMED 5
#define LONGEST_NAME 80

/* Some files or kernels, of which the first few are named. */
struct finding {
    size_t count, lines; /* The lines are those that it concerns, in all the files. */
    struct buffer names;
};

static void add_name(struct finding *finding, const char *name)
{
    if (finding->count++ < MOST_NAMED)
        buffer_printf(&finding->names, "%s%s", finding->names.size ? ", " : "", name);
}

static void note(struct finding *finding, const struct model_file *file, size_t lines)
{
    if (!lines)
        return;
    finding->lines += lines;
    add_name(finding, path_for_display(file->path));
}

static const char *names_of(struct finding *finding)
{
    if (finding->count > MOST_NAMED)
        buffer_printf(&finding->names, " and %zu more", finding->count - MOST_NAMED);
    return buffer_string(&finding->names);
}

/* A checkout or a copy that was made after the run has only new files, changed or not. */
static bool is_in_newer_folder(const struct model_file *file)
{
    struct buffer folder = {0};
    struct statx status;
    bool newer;

    buffer_append(&folder, file->path, file_base_name(file->path) - file->path);
    newer = statx(AT_FDCWD, buffer_string(&folder), 0, STATX_BTIME, &status) == 0 &&
            status.stx_mask & STATX_BTIME &&
            status.stx_btime.tv_sec * NS_PER_SECOND + status.stx_btime.tv_nsec >= file->run_ns;
    buffer_free(&folder);
    return newer;
}

static bool has_changed(const struct model_file *file)
{
    struct stat status;

    if (file->lines.count &&
        file->lines.items[file->lines.count - 1].number > file->text.lines.count)
        return true;
    return file->run_ns && stat(file->path, &status) == 0 && modified_ns(&status) > file->run_ns &&
           !is_in_newer_folder(file);
}

void review_sources(const struct model *model, struct caveats *caveats)
{
    const struct model_file *missing = NULL;
    struct finding changed = {0};
    size_t missing_count = 0;

    for (size_t i = 0; i < model->files.count; i++) {
        const struct model_file *file = &model->files.items[i];

        if (file->text.error && !missing_count++)
            missing = file;
        note(&changed, file, !file->text.error && has_changed(file));
    }
    if (missing)
        log_warning("cannot read %zu source file%s, such as %s (%s); if the sources have moved, "
                    "give --remap FROM=TO",
                    missing_count, plural(missing_count), missing->path,
                    strerror(-missing->text.error));
    if (changed.count)
        caveats_warn(caveats, "%s changed since the run, so counts may be on the wrong lines",
                     names_of(&changed));
    buffer_free(&changed.names);
}

static bool is_python(const struct model_file *file)
{
    return span_ends_with(span_of_string(file->path), ".py");
}

bool review_lacks_statements(const struct model_file *file)
{
    if (!is_python(file))
        return false;
    for (size_t i = 0; i < file->lines.count; i++)
        if (file->lines.items[i].uncertain)
            return true;
    return false;
}

/* Python kernels are compiled as they are called, so no binary lists those that never were. */
static void review_python(const struct model *model, struct caveats *caveats)
{
    struct finding compiled_only = {0};
    bool has_whole_files = false;

    for (size_t i = 0; i < model->files.count; i++) {
        const struct model_file *file = &model->files.items[i];
        bool lacks = review_lacks_statements(file);

        note(&compiled_only, file, lacks);
        has_whole_files |= is_python(file) && file->lines.count && !lacks;
    }
    if (compiled_only.count)
        caveats_add(caveats, CAVEAT_APPROXIMATE,
                    "the percentages of %s are of only the lines that were compiled to "
                    "instructions; gpuprof-exec --coverage counts every statement",
                    names_of(&compiled_only));
    if (has_whole_files)
        caveats_add(caveats, CAVEAT_APPROXIMATE,
                    "no total includes Python files none of whose kernels was compiled; "
                    "coverage.py's report has them");
    buffer_free(&compiled_only.names);
}

static void review_kernels(const struct model *model, struct caveats *caveats)
{
    struct finding uncounted = {0};

    for (size_t i = 0; i < model->kernels.count; i++) {
        const struct model_kernel *kernel = &model->kernels.items[i];
        char *name;

        if (!kernel->symbol || !kernel->ran_uncounted)
            continue;
        name = readable_name(kernel->symbol, 0);
        name[strnlen(name, LONGEST_NAME)] = '\0';
        add_name(&uncounted, name);
        free(name);
    }
    if (uncounted.count)
        caveats_add(caveats, CAVEAT_APPROXIMATE,
                    "%zu kernel%s may have run while not counted, so a count marked + is only a "
                    "lower bound: %s",
                    uncounted.count, plural(uncounted.count), names_of(&uncounted));
    buffer_free(&uncounted.names);
}

void review_lines(const struct model *model, struct caveats *caveats)
{
    struct finding uncertain = {0}, unmeasured = {0}, no_data = {0};

    for (size_t i = 0; i < model->files.count; i++) {
        const struct model_file *file = &model->files.items[i];
        size_t uncertain_lines = 0, unmeasured_lines = 0;

        for (size_t j = 0; j < file->lines.count; j++) {
            const struct model_line *line = &file->lines.items[j];

            uncertain_lines += line->state == LINE_COUNTED && line->uncertain;
            unmeasured_lines += line->state == LINE_UNMEASURED;
        }
        note(&uncertain, file, uncertain_lines);
        note(&unmeasured, file, unmeasured_lines);
        note(&no_data, file, file->no_data);
    }
    if (model->changed_since)
        caveats_add(caveats, CAVEAT_WARNING, "only the lines changed since %s are counted",
                    model->changed_since);
    if (uncertain.lines)
        caveats_add(caveats, CAVEAT_APPROXIMATE,
                    "%zu line%s of %s (marked ~) may have run more or less often than counted, or "
                    "never: an optimiser may have changed the code, or only one side is measured",
                    uncertain.lines, plural(uncertain.lines), names_of(&uncertain));
    if (unmeasured.lines)
        caveats_add(caveats, CAVEAT_APPROXIMATE,
                    "no total includes %zu unmeasured line%s of %s: the counters cannot "
                    "tell how often %s ran",
                    unmeasured.lines, plural(unmeasured.lines), names_of(&unmeasured),
                    unmeasured.lines == 1 ? "it" : "they");
    if (no_data.count)
        caveats_add(caveats, CAVEAT_APPROXIMATE,
                    "there is no data for %s: the lines of function bodies in C, C++, CUDA and HIP "
                    "are estimated from the text, and count as never run",
                    names_of(&no_data));
    review_kernels(model, caveats);
    review_python(model, caveats);
    buffer_free(&uncertain.names);
    buffer_free(&unmeasured.names);
    buffer_free(&no_data.names);
}
