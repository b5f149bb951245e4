#include "report/model/hot_spots.h"

#include "base/oom.h"
#include "base/sort.h"
#include "report/function_name.h"

#define CALLED_FUNCTIONS "(functions that kernels call, not inlined)"

struct candidate {
    uint64_t instructions, count;
    size_t order;
    const struct model_file *file;
    const void *item;
};

struct ranking {
    ARRAY(struct candidate) list;
    size_t taken[2]; /* Without instructions, and with. */
};

static void rank(struct ranking *ranking, uint64_t instructions, uint64_t count,
                 const struct model_file *file, const void *item)
{
    struct candidate candidate = {instructions, count, ranking->list.count, file, item};

    oom_unless((!instructions && !count) || array_push(&ranking->list, candidate));
}

static int busiest_first(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;

    ORDER_BY(b->instructions, a->instructions);
    ORDER_BY(b->count, a->count);
    ORDER_BY(a->order, b->order);
    return 0;
}

static size_t *taken_like(struct ranking *ranking, const struct candidate *candidate)
{
    return &ranking->taken[candidate->instructions > 0];
}

static void find_kernels(struct hot_spots *hot, const struct model *model, size_t top)
{
    struct ranking ranking = {0};

    for (size_t i = 0; i < model->kernels.count; i++) {
        const struct model_kernel *kernel = &model->kernels.items[i];

        rank(&ranking, kernel->instructions, kernel->threads, NULL, kernel);
        hot->has_warps |= kernel->warp_instructions > 0;
        hot->has_uncounted |= kernel->ran_uncounted;
    }
    array_sort(&ranking.list, busiest_first);
    for (size_t i = 0; i < ranking.list.count && i < top; i++) {
        const struct model_kernel *kernel = ranking.list.items[i].item;
        char *name = kernel->symbol ? readable_name(kernel->symbol, 0) : strdup(CALLED_FUNCTIONS);

        oom_unless(name && array_push(&hot->kernels, (struct hot_kernel){kernel, name}));
    }
    free(ranking.list.items);
}

static void rank_function(struct hot_spots *hot, struct ranking *ranking,
                          const struct model_file *file, const struct model_function *function)
{
    rank(ranking, function->instructions, function->top_count, file, function);
    hot->function_count++;
    hot->functions_run += file ? function->calls > 0 : function->top_count > 0;
}

/* A target region is several functions, of which the busiest stands for all. */
static bool is_listed_region(const struct hot_spots *hot, const struct hot_function *row)
{
    for (size_t i = 0;
         strstr(row->function.symbol, OPENMP_KERNEL_PREFIX) && i < hot->functions.count; i++)
        if (hot->functions.items[i].file == row->file &&
            hot->functions.items[i].function.sides == row->function.sides &&
            !strcmp(hot->functions.items[i].name, row->name))
            return true;
    return false;
}

static void find_functions(struct hot_spots *hot, const struct model *model, size_t top)
{
    struct ranking ranking = {0};

    for (size_t i = 0; i < model->files.count; i++)
        for (size_t j = 0; j < model->files.items[i].functions.count; j++)
            rank_function(hot, &ranking, &model->files.items[i],
                          &model->files.items[i].functions.items[j]);
    for (size_t i = 0; i < model->unmapped.count; i++)
        rank_function(hot, &ranking, NULL, &model->unmapped.items[i]);
    array_sort(&ranking.list, busiest_first);
    for (size_t i = 0; i < ranking.list.count; i++) {
        const struct candidate *candidate = &ranking.list.items[i];
        const struct model_function *function = candidate->item;
        struct hot_function row = {candidate->file, *function, NULL};

        if (*taken_like(&ranking, candidate) == top)
            continue;
        row.name = readable_name(function->symbol, function->line);
        if (is_listed_region(hot, &row)) {
            free(row.name);
            continue;
        }
        oom_unless(array_push(&hot->functions, row));
        ++*taken_like(&ranking, candidate);
        hot->has_instructions |= function->instructions > 0;
    }
    free(ranking.list.items);
}

/* Braces and #if lines take the count of what surrounds them. */
static bool is_filler(const char *source)
{
    if (*source == '#')
        return !strstr(source, "define ");
    return *source && !source[strspn(source, "{}; ")];
}

static void find_lines(struct hot_spots *hot, const struct model *model, size_t top)
{
    struct ranking ranking = {0};

    for (size_t i = 0; i < model->files.count; i++) {
        const struct model_file *file = &model->files.items[i];

        for (size_t j = 0; j < file->lines.count; j++) {
            const struct model_line *line = &file->lines.items[j];

            rank(&ranking, line->instructions, line->count.all, file, line);
            hot->has_warps |= line->lanes.warps > 0;
        }
    }
    array_sort(&ranking.list, busiest_first);
    for (size_t i = 0; i < ranking.list.count; i++) {
        const struct candidate *candidate = &ranking.list.items[i];
        struct hot_line row = {candidate->file, candidate->item, NULL};

        if (*taken_like(&ranking, candidate) == top)
            continue;
        row.source = source_text_quote(&row.file->text, row.line->number);
        if (is_filler(row.source) && !row.line->instructions) {
            free(row.source);
            continue;
        }
        oom_unless(array_push(&hot->lines, row));
        ++*taken_like(&ranking, candidate);
        hot->has_instructions |= row.line->instructions > 0;
    }
    free(ranking.list.items);
}

void hot_spots_find(struct hot_spots *hot, const struct model *model, size_t top)
{
    find_kernels(hot, model, top);
    find_functions(hot, model, top);
    find_lines(hot, model, top);
}

void hot_spots_free(struct hot_spots *hot)
{
    for (size_t i = 0; i < hot->kernels.count; i++)
        free(hot->kernels.items[i].name);
    for (size_t i = 0; i < hot->functions.count; i++)
        free(hot->functions.items[i].name);
    for (size_t i = 0; i < hot->lines.count; i++)
        free(hot->lines.items[i].source);
    free(hot->kernels.items);
    free(hot->functions.items);
    free(hot->lines.items);
}
