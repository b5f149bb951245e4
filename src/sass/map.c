#include "sass/map.h"

#include <errno.h>
#include <stdlib.h>

#include "profile/filters.h"
#include "profile/unit.h"
#include "sass/copies.h"
#include "sass/debug_rows.h"

/* Keeps these functions' hashes from those of the same lines in PTX, whose instructions differ. */
#define MACHINE_CODE_RANK UINT32_MAX
#define NO_SLOT UINT32_MAX

/* Marks the functions that are compiled apart from their kernels. */
#define SHARED_MARK_SLOT 0

/* Of an occurrence, or the entries of a copy. It has no values until something counts in it. */
struct tally {
    bool is_counted;
    uint32_t threads, warps; /* Values of the plan. */
};

struct copy_counts {
    struct tally entries;
    bool has_code;
    uint32_t path;
};

struct line_counts {
    struct tally runs;
    bool has_instructions, has_jump;
    uint32_t instructions; /* A value of the plan. */
    struct passes jump;    /* Of a jump that has this line. */
};

struct mapper {
    struct sass_code code;
    struct line_table table;
    struct sass_copies copies;
    struct plan plan;
    struct lines lines;
    ARRAY(uint32_t) first_slots; /* For each section. */
    ARRAY(uint32_t) marks;       /* For each section, the slot that marks it as uncounted. */
    ARRAY(bool) is_system;       /* For each path. */
    ARRAY(struct copy_counts) of_copy;
    ARRAY(struct line_counts) of_occurrence;
    bool is_debug_build, failed;
};

static bool wants(const struct sass_request *request, const struct sass_function *function)
{
    return !function->is_kernel || !request->wants_kernel ||
           request->wants_kernel(function->name, request->records.context);
}

static void add_slots(struct mapper *mapper, size_t count)
{
    while (count--) {
        uint32_t slot = mapper->plan.slots.count;

        mapper->failed |= !array_push(&mapper->plan.slots, slot);
    }
}

/* Kernels that are not counted would make the counts of the functions that they share too low. */
static void choose_sections(struct mapper *mapper, const struct sass_request *request)
{
    const struct sass_function *functions = mapper->code.functions.items;
    bool wants_all = true;

    mapper->failed |= !array_reset(&mapper->first_slots, mapper->code.file.section_count) ||
                      !array_reset(&mapper->marks, mapper->code.file.section_count);
    for (size_t i = 0; i < mapper->first_slots.count; i++)
        mapper->first_slots.items[i] = NO_SLOT;
    for (size_t i = 0; i < mapper->code.functions.count; i++)
        wants_all &= wants(request, &functions[i]);
    add_slots(mapper, 1);
    for (size_t i = 0; i < mapper->code.functions.count && !mapper->failed; i++) {
        struct elf_section section;

        if ((i && functions[i].section == functions[i - 1].section) ||
            !(wants_all || (functions[i].is_kernel && wants(request, &functions[i]))) ||
            elf_section_at(&mapper->code.file, functions[i].section, &section, &(struct fault){0}))
            continue;
        if (functions[i].is_kernel) {
            mapper->marks.items[functions[i].section] = mapper->plan.slots.count;
            add_slots(mapper, 1);
        }
        mapper->first_slots.items[functions[i].section] = mapper->plan.slots.count;
        add_slots(mapper, section.bytes.size / SASS_INSTRUCTION_SIZE * SASS_METRIC_COUNT);
    }
}

static uint32_t first_slot_at(const struct mapper *mapper, uint32_t section, uint64_t address)
{
    uint32_t first =
        section < mapper->first_slots.count ? mapper->first_slots.items[section] : NO_SLOT;

    return first == NO_SLOT ? first : first + address / SASS_INSTRUCTION_SIZE * SASS_METRIC_COUNT;
}

static struct passes passes_at(const struct mapper *mapper, uint32_t section, uint64_t address,
                               enum sass_metric threads)
{
    uint32_t slot = first_slot_at(mapper, section, address);

    return (struct passes){{plan_slot(slot + threads), 1}, {plan_slot(slot + SASS_WARPS), 1}};
}

static struct passes passes_of(struct tally tally)
{
    return (struct passes){{tally.threads, 1}, {tally.warps, 1}};
}

static void raise_to(struct mapper *mapper, struct tally *tally, struct passes passes)
{
    if (!tally->is_counted) {
        tally->is_counted = true;
        tally->threads = plan_new_scratch(&mapper->plan);
        tally->warps = plan_new_scratch(&mapper->plan);
    }
    plan_maximum(&mapper->plan, tally->threads, passes.threads);
    plan_maximum(&mapper->plan, tally->warps, passes.warps);
}

static struct line_counts *counts_of(const struct mapper *mapper,
                                     const struct sass_occurrence *occurrence)
{
    return &mapper->of_occurrence.items[occurrence - mapper->copies.occurrences.items];
}

/*
 * An inlined copy is entered as often as its most-run instruction outside its own loops. Its first
 * would not do: that may be in such a loop, or have been moved out of the caller's.
 */
static void enter_copies(struct mapper *mapper, const struct sass_occurrence *innermost,
                         uint64_t address, struct passes passes)
{
    for (const struct sass_occurrence *in = innermost; in;
         in = sass_caller_of(&mapper->copies, in)) {
        const struct sass_copy *copy = &mapper->copies.list.items[in->copy];
        struct copy_counts *counts = &mapper->of_copy.items[in->copy];

        if (copy->call && (address < copy->loops_start || address >= copy->loops_end))
            raise_to(mapper, &counts->entries, passes);
        if (!counts->has_code)
            counts->path = in->path;
        counts->has_code = true;
    }
}

/* Reports hide system headers, so the work of what was inlined from them goes to the user's call.
 */
static void add_instruction(struct mapper *mapper, const struct sass_occurrence *occurrence,
                            struct term threads)
{
    const struct sass_occurrence *call = occurrence;
    struct line_counts *payer;

    while (call && mapper->is_system.items[call->path])
        call = sass_caller_of(&mapper->copies, call);
    payer = counts_of(mapper, call ? call : occurrence);
    if (!payer->has_instructions)
        payer->instructions = plan_new_scratch(&mapper->plan);
    payer->has_instructions = true;
    plan_add(&mapper->plan, payer->instructions, threads);
}

static void count_row(struct mapper *mapper, const struct line_row *row,
                      const struct sass_occurrence *occurrence)
{
    struct line_counts *counts = counts_of(mapper, occurrence);
    struct span bytes;

    for (uint64_t at = row->start;
         at < row->end && sass_instruction_at(&mapper->code, row->section, at, &bytes);
         at += SASS_INSTRUCTION_SIZE) {
        struct passes passes = passes_at(mapper, row->section, at, SASS_THREADS);
        enum sass_kind kind = sass_kind_of(bytes);

        add_instruction(mapper, occurrence, passes.threads);
        if (kind == SASS_JUMP && !counts->has_jump) {
            counts->has_jump = true;
            counts->jump = passes;
        }
        if (kind == SASS_WORK)
            passes = passes_at(mapper, row->section, at, SASS_PREDICATED_THREADS);
        if (kind == SASS_WORK || kind == SASS_TEST) {
            raise_to(mapper, &counts->runs, passes);
            enter_copies(mapper, occurrence, at, passes);
        }
    }
}

/* Threads come to a loop from the instruction before it, unless that always leads elsewhere. */
static void enter_at_loop(struct mapper *mapper, uint32_t section, uint64_t start,
                          struct tally *entries)
{
    uint64_t before = start - SASS_INSTRUCTION_SIZE;
    struct span instruction;
    struct passes passes;

    if (!sass_instruction_at(&mapper->code, section, before, &instruction) ||
        !sass_can_go_on(instruction)) {
        if (!entries->is_counted)
            raise_to(mapper, entries, passes_at(mapper, section, start, SASS_THREADS));
        return;
    }
    passes = passes_at(mapper, section, before, SASS_THREADS);
    if (sass_kind_of(instruction) == SASS_TEST) {
        struct term left = passes_at(mapper, section, before, SASS_PREDICATED_THREADS).threads;
        uint32_t stayed = plan_new_scratch(&mapper->plan);

        plan_add(&mapper->plan, stayed, passes.threads);
        plan_add(&mapper->plan, stayed, (struct term){left.value, -1});
        passes.threads = (struct term){stayed, 1};
    }
    raise_to(mapper, entries, passes);
}

/* Gives its entries to its source function, and to the line of its call. */
static void add_copy(struct mapper *mapper, const struct sass_copy *copy,
                     struct copy_counts *counts)
{
    uint32_t at = lines_find_function(&mapper->lines, copy->name, counts->path);
    uint32_t section = copy->within->section;
    struct passes passes = passes_at(mapper, section, copy->within->start, SASS_THREADS);

    if (copy->call) {
        if (copy->loops_end)
            enter_at_loop(mapper, section, copy->loops_start, &counts->entries);
        passes = passes_of(counts->entries);
        raise_to(mapper, &mapper->of_occurrence.items[copy->call - 1].runs, passes);
    }
    if (mapper->lines.failed)
        return;
    plan_add(&mapper->plan, mapper->lines.functions.items[at].threads, passes.threads);
    plan_add(&mapper->plan, mapper->lines.functions.items[at].warps, passes.warps);
}

/* A source function is marked with any section that has a line of it. */
static void add_mark(struct mapper *mapper, uint32_t function, uint32_t section)
{
    struct term *uncounted = &mapper->lines.functions.items[function].uncounted;

    if (!uncounted->factor)
        *uncounted = (struct term){plan_new_scratch(&mapper->plan), 1};
    plan_maximum(&mapper->plan, uncounted->value,
                 (struct term){plan_slot(mapper->marks.items[section]), 1});
}

/* Without optimisation, a line of nothing but a jump is the source's: `break`, say. */
static void add_line(struct mapper *mapper, const struct sass_occurrence *occurrence)
{
    struct line line = {.number = occurrence->line, .last_number = occurrence->line};
    struct line_counts *counts = counts_of(mapper, occurrence);

    if (!counts->runs.is_counted && counts->has_jump && mapper->is_debug_build)
        raise_to(mapper, &counts->runs, counts->jump);
    if (!counts->runs.is_counted)
        return;
    line.function = lines_find_function(
        &mapper->lines, mapper->copies.list.items[occurrence->copy].name, occurrence->path);
    if (!mapper->lines.failed)
        add_mark(mapper, line.function,
                 mapper->copies.list.items[occurrence->copy].within->section);
    lines_add_to_line(&mapper->lines, line, passes_of(counts->runs).threads,
                      passes_of(counts->runs).warps,
                      (struct term){counts->instructions, counts->has_instructions});
}

static int map_rows(struct mapper *mapper, const struct sass_request *request)
{
    const struct set *paths = &mapper->table.paths;
    struct sass_copies *copies = &mapper->copies;
    int error = sass_correct_debug_rows(&mapper->table, &mapper->code);

    mapper->lines.plan = &mapper->plan;
    mapper->lines.paths = paths;
    mapper->is_debug_build = !error;
    /* Even then, code of no line, such as the loop that copies a struct, passes for the one before.
     */
    mapper->lines.optimised = true;
    choose_sections(mapper, request);
    if (mapper->failed || error == -ENOMEM ||
        sass_copies_find(copies, &mapper->code, &mapper->table) ||
        !array_reset(&mapper->of_copy, copies->list.count) ||
        !array_reset(&mapper->of_occurrence, copies->occurrences.count) ||
        !array_reset(&mapper->is_system, paths->members.count))
        return -ENOMEM;
    for (size_t i = 0; i < paths->members.count; i++)
        mapper->is_system.items[i] = filters_call_system_source(set_string(paths, i));
    for (size_t i = 0; i < mapper->table.rows.count; i++)
        if (copies->of_row.items[i] &&
            first_slot_at(mapper, mapper->table.rows.items[i].section, 0) != NO_SLOT)
            count_row(mapper, &mapper->table.rows.items[i],
                      &copies->occurrences.items[copies->of_row.items[i] - 1]);
    for (size_t i = 0; i < copies->list.count; i++)
        if (mapper->of_copy.items[i].has_code)
            add_copy(mapper, &copies->list.items[i], &mapper->of_copy.items[i]);
    for (size_t i = 0; i < copies->occurrences.count; i++)
        add_line(mapper, &copies->occurrences.items[i]);
    for (size_t i = 0; i < mapper->lines.functions.count; i++)
        mapper->lines.functions.items[i].rank = MACHINE_CODE_RANK;
    if (mapper->lines.failed)
        return -ENOMEM;
    return mapper->lines.list.count ? 0 : -ENOENT;
}

static int list_symbols(const struct mapper *mapper, size_t first_word, struct sass_map *map)
{
    for (size_t i = 0; i < mapper->code.functions.count; i++) {
        const struct sass_function *function = &mapper->code.functions.items[i];
        uint32_t slot = first_slot_at(mapper, function->section, function->start);
        struct sass_words words = {
            first_word + slot,
            (function->end - function->start) / SASS_INSTRUCTION_SIZE * SASS_METRIC_COUNT,
            slot == NO_SLOT ? 0 : first_word + mapper->marks.items[function->section]};
        struct span symbol = span_of_string(function->symbol);

        if (slot != NO_SLOT && set_find(&map->symbols, symbol) < 0 &&
            (!array_push(&map->words, words) || set_add(&map->symbols, symbol) < 0))
            return -ENOMEM;
    }
    return 0;
}

static int write_map(struct mapper *mapper, const struct sass_request *request,
                     struct sass_map *map)
{
    struct gpuprof_plan header = {0};
    struct profile profile = {0};
    int error = records_from_lines(&mapper->lines, &request->records, &profile);

    if (!error)
        error = unit_encode(&profile, "", &map->unit);
    if (!error)
        error = plan_finish(&mapper->plan, unit_plain_size(&profile), 0, &header, &map->plan);
    if (!error)
        error = list_symbols(mapper, header.shard_start, map);
    map->shared_mark = (size_t)header.shard_start + SHARED_MARK_SLOT;
    map->word_count = (size_t)header.shard_start + header.shard_stride;
    profile_free(&profile);
    return error;
}

int sass_map_lines(struct sass_map *map, struct span cubin, const struct sass_request *request,
                   struct fault *fault)
{
    struct mapper mapper = {0};
    int error = sass_code_open(&mapper.code, cubin, fault);

    if (!error)
        error = line_table_read(&mapper.table, &mapper.code.file, fault);
    if (!error)
        error = mapper.table.rows.count ? map_rows(&mapper, request) : -ENOENT;
    if (!error)
        error = write_map(&mapper, request, map);

    free(mapper.first_slots.items);
    free(mapper.marks.items);
    free(mapper.is_system.items);
    free(mapper.of_copy.items);
    free(mapper.of_occurrence.items);
    sass_copies_free(&mapper.copies);
    lines_close(&mapper.lines);
    plan_free(&mapper.plan);
    line_table_free(&mapper.table);
    sass_code_close(&mapper.code);
    return error;
}

bool sass_map_find(const struct sass_map *map, const char *symbol, uint64_t offset,
                   enum sass_metric metric, size_t *word)
{
    long at = set_find(&map->symbols, span_of_string(symbol));
    uint64_t within = offset / SASS_INSTRUCTION_SIZE * SASS_METRIC_COUNT + metric;

    if (at < 0 || within >= map->words.items[at].count)
        return false;
    *word = map->words.items[at].first + within;
    return true;
}

bool sass_map_find_mark(const struct sass_map *map, const char *kernel, size_t *word)
{
    long at = set_find(&map->symbols, span_of_string(kernel));

    if (at >= 0)
        *word = map->words.items[at].mark;
    return at >= 0;
}

int sass_map_totals(struct sass_map *map, const char *symbol, bool is_kernel)
{
    struct function function = {span_of_string(symbol), .is_kernel = is_kernel};
    struct function_totals totals = {.function = &function};
    struct lines lines = {.plan = &(struct plan){0}, .totals = {&totals, 1, 1}};
    struct profile profile = {0};
    int error =
        records_from_lines(&lines, &(struct record_options){.marks_uncounted = true}, &profile);

    if (!error)
        error = unit_encode(&profile, "", &map->unit);
    map->word_count = profile.counters.count;
    profile_free(&profile);
    return error;
}

void sass_map_free(struct sass_map *map)
{
    buffer_free(&map->unit);
    buffer_free(&map->plan);
    set_free(&map->symbols);
    free(map->words.items);
    *map = (struct sass_map){0};
}
