#include "report/input/no_data.h"

#include <errno.h>
#include <strings.h>
#include <unistd.h>

#include "base/file.h"
#include "base/oom.h"
#include "report/source_scan.h"
#include "report/walk.h"

struct search {
    struct model *model;
    unsigned sides;
};

static const char *const c_suffixes[] = {".c",   ".cc",  ".cpp", ".cxx", ".c++",
                                         ".cu",  ".hip", ".h",   ".hh",  ".hpp",
                                         ".hxx", ".cuh", ".inl", ".ipp", ".tcc"};

/* Languages whose lines are not estimated, and the text by which a file has device code. */
static const char *const other_languages[][2] = {
    {".py", "triton.jit"},   {".py", "cuda.jit"},   {".f90", "$omp target"},
    {".f90", "$OMP TARGET"}, {".f", "$omp target"}, {".f", "$OMP TARGET"},
};

static bool has_suffix(const char *path, const char *suffix)
{
    const char *dot = strrchr(file_base_name(path), '.');

    return dot && !strcasecmp(dot, suffix);
}

static void estimate_lines(struct model_file *file, unsigned sides)
{
    struct scanned_line *lines = source_scan(&file->text);

    for (uint32_t number = 1; number <= file->text.lines.count; number++)
        if (lines[number].is_statement && lines[number].sides & sides)
            oom_unless(array_push(
                &file->lines,
                (struct model_line){.number = number, .sides = lines[number].sides & sides}));
    free(lines);
}

static bool is_source(const char *path, bool *is_c)
{
    bool is_other = false;

    *is_c = false;
    for (size_t i = 0; i < COUNT_OF(c_suffixes); i++)
        *is_c |= has_suffix(path, c_suffixes[i]);
    for (size_t i = 0; i < COUNT_OF(other_languages); i++)
        is_other |= has_suffix(path, other_languages[i][0]);
    return *is_c || is_other;
}

/* Sets `no_data` if it has code, or cannot be read. */
static void examine(struct model_file *file, bool is_c, unsigned sides)
{
    source_text_read(&file->text, file->path);
    if (is_c)
        estimate_lines(file, sides);
    file->no_data = file->lines.count || file->text.error;
    for (size_t i = 0; i < COUNT_OF(other_languages) && sides & SIDE_DEVICE; i++)
        file->no_data |= has_suffix(file->path, other_languages[i][0]) &&
                         span_contains(buffer_span(&file->text.bytes), other_languages[i][1]);
    if (!file->no_data)
        source_text_free(&file->text);
}

bool no_data_has_code(const char *path, unsigned sides)
{
    struct model_file file = {.path = path};
    bool is_c;

    if (is_source(path, &is_c))
        examine(&file, is_c, sides);
    model_file_free(&file);
    return file.no_data;
}

static bool add_file(const char *path, void *context)
{
    const struct search *search = context;
    struct model_file *file;
    uint32_t source;
    bool is_c;

    if (!is_source(path, &is_c))
        return true;
    source = sources_add_local(search->model->sources, path);
    file = model_file_at(search->model, source);
    if (!search->model->sources->hidden.items[source] && !file->lines.count && !file->no_data)
        examine(file, is_c, search->sides);
    return true;
}

bool no_data_add_folder(struct model *model, const char *folder, unsigned sides)
{
    struct search search = {model, sides};
    int error = walk_folder(folder, 0, add_file, &search);

    if (error == -ENOTDIR && access(folder, F_OK) == 0)
        return add_file(folder, &search);
    if (error)
        log_warning("cannot read %s: %s", folder, strerror(-error));
    return !error;
}
