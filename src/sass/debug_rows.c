#include "sass/debug_rows.h"

#include <errno.h>

#include "sass/relocations.h"

/* A branch's target. Keys are compared as bytes. */
struct place {
    uint64_t section, address;
};

static uint64_t first_join(const struct line_row *row, const struct sass_code *code,
                           const struct set *targets)
{
    struct span bytes;
    uint64_t target;

    for (uint64_t at = row->start;
         at < row->end && sass_instruction_at(code, row->section, at, &bytes);
         at += SASS_INSTRUCTION_SIZE) {
        struct place next = {row->section, at + SASS_INSTRUCTION_SIZE};

        if (set_find(targets, span_of(&next, sizeof(next))) >= 0 &&
            (sass_can_go_on(bytes) ||
             (sass_branch_target(code, bytes, at, &target) && target == next.address)))
            return next.address < row->end ? next.address : row->end;
    }
    return row->end;
}

static int add_targets(const struct line_row *row, const struct sass_code *code,
                       struct set *targets)
{
    struct place place = {.section = row->section};
    struct span bytes;

    for (uint64_t at = row->start;
         at < row->end && sass_instruction_at(code, row->section, at, &bytes);
         at += SASS_INSTRUCTION_SIZE)
        if (sass_branch_target(code, bytes, at, &place.address) &&
            set_add(targets, span_of(&place, sizeof(place))) < 0)
            return -ENOMEM;
    return 0;
}

static int end_rows_at_joins(struct line_table *table, const struct sass_code *code)
{
    struct set targets = {0};
    int error = 0;

    for (size_t i = 0; i < table->rows.count && !error; i++) {
        struct line_row *row = &table->rows.items[i];
        uint64_t end = first_join(row, code, &targets);

        error = add_targets(row, code, &targets);
        row->end = end;
    }
    set_free(&targets);
    return error;
}

static struct code_place locate(struct span field, const void *relocations)
{
    return relocations_locate(relocations, field);
}

static int read_ranges(struct inlined_ranges *ranges, const struct elf_file *file)
{
    struct elf_section info, abbreviations;
    struct relocations relocations = {0};
    int error;

    if (!elf_find_section(file, ".debug_info", &info) ||
        !elf_find_section(file, ".debug_abbrev", &abbreviations))
        return -ENOENT;
    error = relocations_read(&relocations, file, &info);
    if (!error)
        error =
            inlined_ranges_read(ranges, &(struct debug_sections){info.bytes, abbreviations.bytes,
                                                                 locate, &relocations});
    relocations_free(&relocations);
    return error == -EINVAL ? -ENOENT : error;
}

int sass_correct_debug_rows(struct line_table *table, const struct sass_code *code)
{
    struct inlined_ranges ranges = {0};
    int error = read_ranges(&ranges, &code->file);

    for (size_t i = 0; i < table->rows.count && !error; i++) {
        struct line_row *row = &table->rows.items[i];

        row->range = inlined_ranges_find(&ranges, (struct code_place){row->section, row->start},
                                         row->end, row->line);
    }
    inlined_ranges_free(&ranges);
    return error ? error : end_rows_at_joins(table, code);
}
