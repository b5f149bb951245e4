#include "report/model/branches.h"

#include "base/oom.h"
#include "base/sort.h"

static int by_place(const void *left, const void *right)
{
    const struct mapped_branch *a = left, *b = right;

    ORDER_BY(a->line, b->line);
    ORDER_BY(a->column, b->column);
    ORDER_BY(a->inner, b->inner);
    ORDER_BY(a->identity, b->identity);
    return 0;
}

static int by_position(const void *left, const void *right)
{
    const struct listed_outcome *a = left, *b = right;

    ORDER_BY(a->line, b->line);
    ORDER_BY(a->position, b->position);
    return 0;
}

/* Takes the mapped branches of a line, from `*at` on. Returns how many there are. */
static uint32_t take_mapped(struct model_file *file, uint32_t line, size_t *at)
{
    const struct mapped_branch *all = file->mapped.items;
    uint32_t branch = 0;

    for (; *at < file->mapped.count && all[*at].line == line; branch++) {
        struct mapped_branch sum = all[(*at)++];

        for (; *at < file->mapped.count && !by_place(&sum, &all[*at]); ++*at) {
            sum.named &= all[*at].named;
            for (int way = WAY_TRUE; way <= WAY_FALSE; way++) {
                sum.possible[way] |= all[*at].possible[way];
                count_add(&sum.counts[way], all[*at].counts[way]);
            }
        }
        for (int way = WAY_TRUE; way <= WAY_FALSE; way++) {
            struct model_outcome outcome = {line,
                                            sum.column,
                                            branch,
                                            2 * branch + way,
                                            sum.named ? way : WAY_UNNAMED,
                                            .count = sum.counts[way]};

            oom_unless(!sum.possible[way] || array_push(&file->outcomes, outcome));
        }
    }
    return branch;
}

/*
 * A list says nothing of its outcomes but their order. They are taken for the mapped ones that
 * start at `first` if there are as many. gcov lists the false outcome of `a` in `a || b` first,
 * so its order is trusted only for a lone condition.
 */
static bool are_the_same(const struct model_file *file, size_t first, size_t count, bool from_gcov)
{
    const struct model_outcome *mapped = file->outcomes.items + first;

    return file->outcomes.count - first == count &&
           (!from_gcov || (count == 2 && mapped[0].way == WAY_TRUE && mapped[1].way == WAY_FALSE));
}

static void take_listed(struct model_file *file, uint32_t line, size_t *at, size_t first,
                        uint32_t branches)
{
    const struct listed_outcome *all = file->listed.items;
    bool from_gcov = false, taken = false;
    size_t end = *at, count;

    for (; end < file->listed.count && all[end].line == line; end++) {
        from_gcov |= all[end].from_gcov;
        taken |= all[end].count > 0;
    }
    /* The host's copy of device code need not run for the source's branches to be taken. */
    if (end == *at || (branches && !taken)) {
        *at = end;
        return;
    }
    count = all[end - 1].position + 1;
    if (!are_the_same(file, first, count, from_gcov)) {
        first = file->outcomes.count;
        for (uint32_t i = 0; i < count; i++)
            oom_unless(array_push(
                &file->outcomes,
                (struct model_outcome){line, 0, branches, 2 * branches + i, .way = WAY_UNNAMED}));
    }
    for (; *at < end; ++*at)
        count_add(&file->outcomes.items[first + all[*at].position].count,
                  (struct count){all[*at].count, all[*at].count, 0});
}

static void mark_reached(struct model_file *file, size_t first)
{
    struct model_outcome *all = file->outcomes.items;

    for (size_t end = first; first < file->outcomes.count;) {
        bool reached = false;

        for (; end < file->outcomes.count && all[end].branch == all[first].branch; end++)
            reached |= all[end].count.all > 0;
        for (; first < end; first++)
            all[first].reached = reached;
    }
}

static void join_file(struct model_file *file)
{
    array_sort(&file->mapped, by_place);
    array_sort(&file->listed, by_position);
    for (size_t mapped = 0, listed = 0;
         mapped < file->mapped.count || listed < file->listed.count;) {
        uint32_t line = mapped < file->mapped.count ? file->mapped.items[mapped].line : UINT32_MAX;
        size_t first = file->outcomes.count;

        if (listed < file->listed.count && file->listed.items[listed].line < line)
            line = file->listed.items[listed].line;
        take_listed(file, line, &listed, first, take_mapped(file, line, &mapped));
        mark_reached(file, first);
    }
}

void branches_join(struct model *model)
{
    for (size_t i = 0; i < model->files.count; i++)
        join_file(&model->files.items[i]);
}
