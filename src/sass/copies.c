#include "sass/copies.h"

#include <errno.h>
#include <stdlib.h>

#define NO_ADDRESS UINT64_MAX

/* Keys are compared as bytes. */
struct copy_key {
    const uint8_t *name;
    uint32_t call, call_column;
};

struct finder {
    struct sass_copies *copies;
    const struct sass_code *code;
    const struct line_table *table;
    struct set copy_keys, occurrence_keys;
    struct test {
        uint32_t occurrence, section;
        uint64_t address;
    } last_test;
};

const struct sass_occurrence *sass_caller_of(const struct sass_copies *copies,
                                             const struct sass_occurrence *callee)
{
    uint32_t call = copies->list.items[callee->copy].call;

    return call ? &copies->occurrences.items[call - 1] : NULL;
}

/* These two give a position, or -ENOMEM. */
static long find_copy(struct finder *finder, struct sass_copy copy, uint32_t call_column)
{
    struct copy_key key = {copy.name.data, copy.call, call_column};
    long at = set_add(&finder->copy_keys, span_of(&key, sizeof(key)));

    return (size_t)at != finder->copies->list.count || array_push(&finder->copies->list, copy)
               ? at
               : -ENOMEM;
}

static long find_occurrence(struct finder *finder, struct sass_occurrence occurrence)
{
    struct sass_copies *copies = finder->copies;
    long at = set_add(&finder->occurrence_keys, span_of(&occurrence, sizeof(occurrence)));

    return (size_t)at != copies->occurrences.count || array_push(&copies->occurrences, occurrence)
               ? at
               : -ENOMEM;
}

/* The occurrence has the loop's test, or if it `rejoins`, a jump back into a loop that is known. */
static void add_loop(struct sass_copies *copies, uint32_t occurrence, uint64_t start, uint64_t end,
                     bool rejoins)
{
    for (const struct sass_occurrence *in = &copies->occurrences.items[occurrence]; in;
         in = sass_caller_of(copies, in)) {
        struct sass_copy *copy = &copies->list.items[in->copy];

        if (rejoins ? start < copy->loops_start || start >= copy->loops_end : start < copy->start)
            continue;
        if (!copy->loops_end || start < copy->loops_start)
            copy->loops_start = start;
        copy->loops_end = end;
    }
}

/* Rows come in the order of their addresses. A plain jump has any line, so the test tells whose. */
static void add_code(struct finder *finder, const struct line_row *row, uint32_t occurrence)
{
    struct sass_copies *copies = finder->copies;
    struct test *test = &finder->last_test;
    struct span bytes;
    uint64_t target;

    for (const struct sass_occurrence *in = &copies->occurrences.items[occurrence];
         in && row->start < row->end; in = sass_caller_of(copies, in))
        if (copies->list.items[in->copy].start == NO_ADDRESS)
            copies->list.items[in->copy].start = row->start;
    for (uint64_t at = row->start;
         at < row->end && sass_instruction_at(finder->code, row->section, at, &bytes);
         at += SASS_INSTRUCTION_SIZE) {
        if (sass_kind_of(bytes) == SASS_TEST)
            *test = (struct test){occurrence, row->section, at};
        if (!sass_branch_target(finder->code, bytes, at, &target) || target > at)
            continue;
        add_loop(copies, occurrence, target, at + SASS_INSTRUCTION_SIZE, true);
        if (test->section == row->section && test->address >= target)
            add_loop(copies, test->occurrence, target, at + SASS_INSTRUCTION_SIZE, false);
    }
}

static int add_row(struct finder *finder, size_t position)
{
    const struct line_row *rows = finder->table->rows.items, *row = &rows[position];
    struct sass_copy copy = {
        .call = row->call ? finder->copies->of_row.items[row->call - 1] : 0,
        .within = sass_code_function_at(finder->code, row->section, row->start),
        .start = NO_ADDRESS,
    };
    long at;

    if (!copy.within || !row->line || (row->call && !copy.call))
        return 0;
    copy.name = !copy.call          ? copy.within->name
                : row->inlined.size ? row->inlined
                                    : span_of_string("inlined");
    at = find_copy(finder, copy, copy.call ? rows[row->call - 1].column : 0);
    if (at >= 0)
        at =
            find_occurrence(finder, (struct sass_occurrence){at, row->path, row->line, row->range});
    if (at < 0)
        return -ENOMEM;
    finder->copies->of_row.items[position] = at + 1;
    add_code(finder, row, at);
    return 0;
}

int sass_copies_find(struct sass_copies *copies, const struct sass_code *code,
                     const struct line_table *table)
{
    struct finder finder = {.copies = copies, .code = code, .table = table};
    int error = array_reset(&copies->of_row, table->rows.count) ? 0 : -ENOMEM;

    for (size_t i = 0; i < table->rows.count && !error; i++)
        error = add_row(&finder, i);
    set_free(&finder.copy_keys);
    set_free(&finder.occurrence_keys);
    return error;
}

void sass_copies_free(struct sass_copies *copies)
{
    free(copies->list.items);
    free(copies->occurrences.items);
    free(copies->of_row.items);
}
