#include "report/model/markers.h"

#include <stdio.h>

#include "base/oom.h"

enum {
    EXCLUDE_LINE = 1,
    EXCLUDE_BRANCHES = 2,
};

static bool has_marker(struct span line, const char *scope, const char *ending)
{
    static const char *const tools[] = {"LCOV", "GCOVR", "GCOV"};
    char marker[32];

    for (size_t i = 0; i < COUNT_OF(tools); i++) {
        snprintf(marker, sizeof(marker), "%s_EXCL_%s%s", tools[i], scope, ending);
        if (span_contains(line, marker))
            return true;
    }
    return false;
}

/* A section that is never closed excludes nothing: a typing slip must not pass a gate. */
static void mark_scope(const struct model_file *file, const char *scope, uint8_t exclusion,
                       uint8_t *marks, struct caveats *caveats)
{
    uint32_t start = 0;

    for (uint32_t number = 1; number <= file->text.lines.count; number++) {
        struct span line = source_text_line(&file->text, number);

        if (!span_contains(line, "_EXCL_"))
            continue;
        if (has_marker(line, scope, "LINE"))
            marks[number] |= exclusion;
        if (!start && has_marker(line, scope, "START"))
            start = number;
        if (!has_marker(line, scope, "STOP"))
            continue;
        if (!start)
            caveats_warn(caveats, "%s:%u: this EXCL_%sSTOP follows no START",
                         path_for_display(file->path), number, scope);
        /* As in lcov and gcovr, the line that stops a section is not part of it. */
        for (uint32_t marked = start; start && (marked < number || marked == start); marked++)
            marks[marked] |= exclusion;
        start = 0;
    }
    if (start)
        caveats_warn(caveats, "%s:%u: this EXCL_%sSTART has no STOP, so it excludes nothing",
                     path_for_display(file->path), start, scope);
}

static void mark_functions(const struct model_file *file, uint8_t *marks)
{
    for (size_t i = 0; i < file->functions.count; i++) {
        const struct model_function *function = &file->functions.items[i];

        /* clang starts a function at its brace, which may be on the line after its name. */
        if (!has_marker(source_text_line(&file->text, function->line), "", "FUNCTION") &&
            !(span_starts_with(source_text_line(&file->text, function->line), "{") &&
              has_marker(source_text_line(&file->text, function->line - 1), "", "FUNCTION")))
            continue;
        for (uint32_t number = function->line;
             number <= function->last_line && number <= file->text.lines.count; number++)
            marks[number] |= EXCLUDE_LINE;
    }
}

static void apply_to_file(struct model_file *file, struct caveats *caveats)
{
    size_t count = file->text.lines.count, outcomes = 0, decisions = 0;
    uint8_t *marks = calloc(count + 1, 1);

    oom_unless(marks);
    mark_scope(file, "", EXCLUDE_LINE, marks, caveats);
    mark_scope(file, "BR_", EXCLUDE_BRANCHES, marks, caveats);
    mark_functions(file, marks);
    for (size_t number = 1; number <= count; number++)
        file->has_markers |= marks[number];
    for (size_t i = 0; i < file->lines.count; i++) {
        struct model_line *line = &file->lines.items[i];

        if (line->number <= count && marks[line->number] & EXCLUDE_LINE)
            line->state = LINE_EXCLUDED;
    }
    for (size_t i = 0; i < file->outcomes.count; i++)
        if (file->outcomes.items[i].line > count || !marks[file->outcomes.items[i].line])
            file->outcomes.items[outcomes++] = file->outcomes.items[i];
    for (size_t i = 0; i < file->decisions.count; i++)
        if (file->decisions.items[i].line > count || !marks[file->decisions.items[i].line])
            file->decisions.items[decisions++] = file->decisions.items[i];
    file->outcomes.count = outcomes;
    file->decisions.count = decisions;
    free(marks);
}

void markers_apply(struct model *model, struct caveats *caveats)
{
    for (size_t i = 0; i < model->files.count; i++)
        if (span_contains(buffer_span(&model->files.items[i].text.bytes), "_EXCL_"))
            apply_to_file(&model->files.items[i], caveats);
}
