#include "report/model/model.h"

#include "base/oom.h"
#include "base/sort.h"
#include "report/model/same_functions.h"

struct model_file *model_file_at(struct model *model, uint32_t source)
{
    while (model->files.count <= source) {
        struct model_file file = {.path = set_string(&model->sources->paths, model->files.count)};

        oom_unless(array_push(&model->files, file));
    }
    return &model->files.items[source];
}

const char *model_symbol(struct model *model, struct span symbol)
{
    long position = set_add(&model->symbols, symbol);

    oom_unless(position >= 0);
    return set_string(&model->symbols, position);
}

static int by_number(const void *left, const void *right)
{
    const struct model_line *a = left, *b = right;

    ORDER_BY(a->number, b->number);
    return 0;
}

/* The position of the first line that has this number or a higher one. */
static size_t first_line_from(const struct model_file *file, uint32_t number)
{
    size_t low = 0, high = file->lines.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (file->lines.items[middle].number < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct model_line *model_find_line(const struct model_file *file, uint32_t number)
{
    size_t at = first_line_from(file, number);

    return at < file->lines.count && file->lines.items[at].number == number ? &file->lines.items[at]
                                                                            : NULL;
}

static void sum_lines(struct model_file *file)
{
    struct model_line *lines = file->lines.items;
    size_t kept = 0;

    array_sort(&file->lines, by_number);
    for (size_t i = 0; i < file->lines.count;) {
        struct model_line sum = {.number = lines[i].number};

        for (; i < file->lines.count && lines[i].number == sum.number; i++) {
            sum.state = lines[i].state == LINE_UNMEASURED ? LINE_UNMEASURED : sum.state;
            sum.sides |= lines[i].sides;
            sum.uncertain |= lines[i].uncertain;
            sum.ran_uncounted |= lines[i].ran_uncounted;
            sum.instructions += lines[i].instructions;
            count_add(&sum.count, lines[i].count);
            lanes_add(&sum.lanes, lines[i].lanes);
        }
        /* It ran, at least so often. */
        if (sum.state == LINE_UNMEASURED && sum.count.all) {
            sum.state = LINE_COUNTED;
            sum.uncertain = true;
        }
        if (sum.sides || sum.state == LINE_UNMEASURED)
            lines[kept++] = sum;
    }
    file->lines.count = kept;
}

/* gcov and tracefiles give only a function's calls. */
static void find_top_counts(struct model_file *file)
{
    for (size_t i = 0; i < file->functions.count; i++) {
        struct model_function *function = &file->functions.items[i];

        for (size_t at = first_line_from(file, function->line);
             function->top_is_unknown && function->calls && at < file->lines.count &&
             file->lines.items[at].number <= function->last_line;
             at++)
            if (file->lines.items[at].count.all > function->top_count)
                function->top_count = file->lines.items[at].count.all;
    }
}

static int by_decision_place(const void *left, const void *right)
{
    const struct model_decision *a = left, *b = right;

    ORDER_BY(a->line, b->line);
    ORDER_BY(a->column, b->column);
    return 0;
}

static int by_path(const void *left, const void *right)
{
    return strcmp(((const struct model_file *)left)->path,
                  ((const struct model_file *)right)->path);
}

void model_finish(struct model *model)
{
    size_t kept = 0;

    for (size_t i = 0; i < model->files.count; i++) {
        struct model_file *file = &model->files.items[i];
        bool hidden = model->sources->hidden.items[i];

        sum_lines(file);
        model->hidden_files += hidden && (file->functions.count || file->has_hidden_code);
        if (hidden || (!file->lines.count && !file->no_data)) {
            model_file_free(file);
            continue;
        }
        file->functions.count =
            same_functions_sum(file->functions.items, file->functions.count, &model->symbols);
        find_top_counts(file);
        array_sort(&file->decisions, by_decision_place);
        file->run_ns = model->sources->run_ns.items[i];
        if (!file->text.bytes.size)
            source_text_read(&file->text, file->path);
        model->files.items[kept++] = *file;
    }
    model->files.count = kept;
    array_sort(&model->files, by_path);
}

static bool is_counted(const struct model_file *file, uint32_t number)
{
    const struct model_line *line = model_find_line(file, number);

    return line && line->state == LINE_COUNTED;
}

static bool has_counted_line(const struct model_file *file, const struct model_function *function)
{
    size_t at = first_line_from(file, function->line);

    if (!function->last_line && at < file->lines.count)
        return file->lines.items[at].state == LINE_COUNTED;
    for (; at < file->lines.count && file->lines.items[at].number <= function->last_line; at++)
        if (file->lines.items[at].state == LINE_COUNTED)
            return true;
    return false;
}

static void tally_add(struct tally *tally, uint64_t covered, uint64_t total)
{
    tally->covered += covered;
    tally->total += total;
}

static void tally_file(struct model_file *file)
{
    size_t functions = 0, outcomes = 0, decisions = 0;

    for (size_t i = 0; i < file->lines.count; i++)
        if (file->lines.items[i].state == LINE_COUNTED)
            tally_add(&file->tallies[MEASURE_LINES], file->lines.items[i].count.all > 0, 1);
    for (size_t i = 0; i < file->functions.count; i++) {
        const struct model_function *function = &file->functions.items[i];

        if (has_counted_line(file, function)) {
            tally_add(&file->tallies[MEASURE_FUNCTIONS], function->calls > 0, 1);
            file->functions.items[functions++] = *function;
        }
    }
    for (size_t i = 0; i < file->outcomes.count; i++) {
        const struct model_outcome *outcome = &file->outcomes.items[i];

        if (is_counted(file, outcome->line)) {
            tally_add(&file->tallies[MEASURE_BRANCHES], outcome->count.all > 0, 1);
            file->outcomes.items[outcomes++] = *outcome;
        }
    }
    for (size_t i = 0; i < file->decisions.count; i++) {
        const struct model_decision *decision = &file->decisions.items[i];

        if (is_counted(file, decision->line)) {
            tally_add(&file->tallies[MEASURE_MCDC], __builtin_popcountll(decision->shown),
                      decision->conditions - decision->constants);
            file->decisions.items[decisions++] = *decision;
        }
    }
    file->functions.count = functions;
    file->outcomes.count = outcomes;
    file->decisions.count = decisions;
}

void tallies_add(struct tally *sum, const struct tally *part)
{
    for (int measure = 0; measure < MEASURE_COUNT; measure++)
        tally_add(&sum[measure], part[measure].covered, part[measure].total);
}

void model_tally(struct model *model)
{
    for (size_t i = 0; i < model->files.count; i++) {
        tally_file(&model->files.items[i]);
        tallies_add(model->totals, model->files.items[i].tallies);
    }
}

struct tally model_take_outcomes(const struct model_file *file, uint32_t line, size_t *at)
{
    struct tally tally = {0};

    for (; *at < file->outcomes.count && file->outcomes.items[*at].line == line; ++*at)
        tally_add(&tally, file->outcomes.items[*at].count.all > 0, 1);
    return tally;
}

void model_file_free(struct model_file *file)
{
    source_text_free(&file->text);
    free(file->lines.items);
    free(file->outcomes.items);
    free(file->functions.items);
    free(file->decisions.items);
    free(file->mapped.items);
    free(file->listed.items);
}

void model_free(struct model *model)
{
    for (size_t i = 0; i < model->files.count; i++)
        model_file_free(&model->files.items[i]);
    free(model->files.items);
    free(model->unmapped.items);
    free(model->kernels.items);
    free(model->targets.items);
    set_free(&model->symbols);
}

unsigned tally_share(struct tally tally)
{
    return tally.total ? 1000 * tally.covered / tally.total : 1000;
}
