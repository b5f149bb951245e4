#include "sass/map.h"

#include <errno.h>
#include <stdlib.h>

#include "profile/filters.h"
#include "profile/unit.h"
#include "sass/code.h"
#include "sass/line_table.h"

/* Keeps these functions' hashes from those of the same lines in PTX, whose instructions differ. */
#define MACHINE_CODE_RANK UINT32_MAX
#define NO_SLOT UINT32_MAX

/* A function of the cubin, or what was inlined at one call. Keys are compared as bytes. */
struct copy_key {
    const uint8_t *name;
    uint32_t call, call_column; /* One more than the position of the call's occurrence, or 0. */
};

struct copy {
    struct span name;
    uint32_t call;
    bool is_entered;
};

/* One source line of one copy. */
struct occurrence_key {
    uint32_t copy, path, line;
};

struct occurrence {
    struct occurrence_key key;
    uint32_t threads, warps, instructions; /* Values of the plan. */
    bool is_counted;
    uint32_t jump; /* The first slot of a jump that has this line. */
};

struct mapper {
    struct sass_code code;
    struct line_table table;
    struct plan plan;
    struct lines lines;
    ARRAY(uint32_t) first_slots;     /* For each section. */
    ARRAY(uint32_t) row_occurrences; /* For each row, one more than the position, or 0. */
    ARRAY(bool) is_system;           /* For each path. */
    struct set copy_keys, occurrence_keys;
    ARRAY(struct copy) copies;
    ARRAY(struct occurrence) occurrences;
    bool failed;
};

static bool wants(const struct sass_request *request, const struct sass_function *function)
{
    return !function->is_kernel || !request->wants_kernel ||
           request->wants_kernel(function->name, request->records.context);
}

/* Kernels that are not counted would make the counts of the functions that they share too low. */
static void choose_sections(struct mapper *mapper, const struct sass_request *request)
{
    const struct sass_function *functions = mapper->code.functions.items;
    bool wants_all = true;

    mapper->failed |= !array_reset(&mapper->first_slots, mapper->code.file.section_count);
    for (size_t i = 0; i < mapper->first_slots.count; i++)
        mapper->first_slots.items[i] = NO_SLOT;
    for (size_t i = 0; i < mapper->code.functions.count; i++)
        wants_all &= wants(request, &functions[i]);
    for (size_t i = 0; i < mapper->code.functions.count && !mapper->failed; i++) {
        struct elf_section section;

        if ((i && functions[i].section == functions[i - 1].section) ||
            !(wants_all || (functions[i].is_kernel && wants(request, &functions[i]))) ||
            elf_section_at(&mapper->code.file, functions[i].section, &section, &(struct fault){0}))
            continue;
        mapper->first_slots.items[functions[i].section] = mapper->plan.slots.count;
        for (size_t left = section.bytes.size / SASS_INSTRUCTION_SIZE * SASS_METRIC_COUNT;
             left--;) {
            uint32_t slot = mapper->plan.slots.count;

            mapper->failed |= !array_push(&mapper->plan.slots, slot);
        }
    }
}

static uint32_t first_slot_at(const struct mapper *mapper, uint32_t section, uint64_t address)
{
    uint32_t first =
        section < mapper->first_slots.count ? mapper->first_slots.items[section] : NO_SLOT;

    return first == NO_SLOT ? first : first + address / SASS_INSTRUCTION_SIZE * SASS_METRIC_COUNT;
}

static struct term slot_term(uint32_t first, enum sass_metric metric)
{
    return (struct term){plan_slot(first + metric), 1};
}

/* Positions that these give are valid unless `failed` is set. */
static uint32_t find_copy(struct mapper *mapper, struct span name, uint32_t call, uint32_t column)
{
    struct copy_key key = {name.data, call, column};
    long at = set_add(&mapper->copy_keys, span_of(&key, sizeof(key)));

    mapper->failed |= at < 0 || ((size_t)at == mapper->copies.count &&
                                 !array_push(&mapper->copies, (struct copy){name, call, false}));
    return at;
}

static uint32_t find_occurrence(struct mapper *mapper, struct occurrence_key key)
{
    long at = set_add(&mapper->occurrence_keys, span_of(&key, sizeof(key)));

    if (at >= 0 && (size_t)at == mapper->occurrences.count) {
        struct occurrence added = {key, .jump = NO_SLOT};

        added.threads = plan_new_scratch(&mapper->plan);
        added.warps = plan_new_scratch(&mapper->plan);
        added.instructions = plan_new_scratch(&mapper->plan);
        mapper->failed |= !array_push(&mapper->occurrences, added);
    }
    mapper->failed |= at < 0;
    return at;
}

static struct occurrence *caller_of(const struct mapper *mapper, const struct occurrence *callee)
{
    uint32_t call = mapper->copies.items[callee->key.copy].call;

    return call ? &mapper->occurrences.items[call - 1] : NULL;
}

static void count(struct mapper *mapper, struct occurrence *occurrence, struct passes passes)
{
    plan_maximum(&mapper->plan, occurrence->threads, passes.threads);
    plan_maximum(&mapper->plan, occurrence->warps, passes.warps);
    occurrence->is_counted = true;
}

static void add_entries(struct mapper *mapper, const struct occurrence *first, struct passes passes)
{
    uint32_t at = lines_find_function(&mapper->lines, mapper->copies.items[first->key.copy].name,
                                      first->key.path);

    if (!mapper->lines.failed) {
        plan_add(&mapper->plan, mapper->lines.functions.items[at].threads, passes.threads);
        plan_add(&mapper->plan, mapper->lines.functions.items[at].warps, passes.warps);
    }
}

/* An inlined copy is taken to be entered, and its call to be made, at its first instruction. */
static void enter(struct mapper *mapper, struct occurrence *occurrence, struct passes passes,
                  uint32_t function_slot)
{
    while (occurrence && !mapper->copies.items[occurrence->key.copy].is_entered) {
        struct occurrence *call = caller_of(mapper, occurrence);

        mapper->copies.items[occurrence->key.copy].is_entered = true;
        if (call)
            count(mapper, call, passes);
        else
            passes = (struct passes){slot_term(function_slot, SASS_THREADS),
                                     slot_term(function_slot, SASS_WARPS)};
        add_entries(mapper, occurrence, passes);
        occurrence = call;
    }
}

/* Reports hide system headers, so the work of what was inlined from them goes to the user's call.
 */
static struct occurrence *payer_of(const struct mapper *mapper, struct occurrence *occurrence)
{
    struct occurrence *call = occurrence;

    while (call && mapper->is_system.items[call->key.path])
        call = caller_of(mapper, call);
    return call ? call : occurrence;
}

static void map_instructions(struct mapper *mapper, const struct line_row *row,
                             const struct sass_function *function, struct occurrence *occurrence)
{
    uint32_t instructions = payer_of(mapper, occurrence)->instructions;
    struct elf_section section;
    struct span bytes;

    if (elf_section_at(&mapper->code.file, row->section, &section, &(struct fault){0}))
        return;
    for (uint64_t at = row->start;
         at < row->end && span_slice(section.bytes, at, SASS_INSTRUCTION_SIZE, &bytes);
         at += SASS_INSTRUCTION_SIZE) {
        uint32_t slot = first_slot_at(mapper, row->section, at);
        enum sass_kind kind = sass_kind_of(bytes);
        struct passes passes = {
            slot_term(slot, kind == SASS_TEST ? SASS_THREADS : SASS_PREDICATED_THREADS),
            slot_term(slot, SASS_WARPS)};

        plan_add(&mapper->plan, instructions, slot_term(slot, SASS_THREADS));
        if (kind == SASS_JUMP && occurrence->jump == NO_SLOT)
            occurrence->jump = slot;
        if (kind == SASS_WORK || kind == SASS_TEST) {
            count(mapper, occurrence, passes);
            enter(mapper, occurrence, passes, first_slot_at(mapper, row->section, function->start));
        }
    }
}

static void map_row(struct mapper *mapper, size_t position)
{
    const struct line_row *row = &mapper->table.rows.items[position];
    const struct sass_function *function =
        sass_code_function_at(&mapper->code, row->section, row->start);
    uint32_t call = row->call ? mapper->row_occurrences.items[row->call - 1] : 0, copy, at;

    if (!function || !row->line || (row->call && !call) ||
        first_slot_at(mapper, row->section, 0) == NO_SLOT)
        return;
    copy = call ? find_copy(mapper, row->inlined.size ? row->inlined : span_of_string("inlined"),
                            call, mapper->table.rows.items[row->call - 1].column)
                : find_copy(mapper, function->name, 0, 0);
    at = find_occurrence(mapper, (struct occurrence_key){copy, row->path, row->line});
    if (!mapper->failed) {
        mapper->row_occurrences.items[position] = at + 1;
        map_instructions(mapper, row, function, &mapper->occurrences.items[at]);
    }
}

/* Without optimisation, a line of nothing but a jump is the source's: `break`, say. */
static void add_line(struct mapper *mapper, struct occurrence *occurrence)
{
    struct line line = {.number = occurrence->key.line, .last_number = occurrence->key.line};

    if (!occurrence->is_counted && occurrence->jump != NO_SLOT && !mapper->lines.optimised)
        count(mapper, occurrence,
              (struct passes){slot_term(occurrence->jump, SASS_THREADS),
                              slot_term(occurrence->jump, SASS_WARPS)});
    if (!occurrence->is_counted)
        return;
    line.function = lines_find_function(
        &mapper->lines, mapper->copies.items[occurrence->key.copy].name, occurrence->key.path);
    lines_add_to_line(&mapper->lines, line, (struct term){occurrence->threads, 1},
                      (struct term){occurrence->warps, 1},
                      (struct term){occurrence->instructions, 1});
}

static int map_rows(struct mapper *mapper, const struct sass_request *request)
{
    const struct set *paths = &mapper->table.paths;

    mapper->lines.plan = &mapper->plan;
    mapper->lines.paths = paths;
    mapper->lines.optimised =
        !elf_find_section(&mapper->code.file, ".debug_info", &(struct elf_section){0});
    choose_sections(mapper, request);
    mapper->failed |= !array_reset(&mapper->row_occurrences, mapper->table.rows.count) ||
                      !array_reset(&mapper->is_system, paths->members.count);
    for (size_t i = 0; i < paths->members.count && !mapper->failed; i++)
        mapper->is_system.items[i] = filters_call_system_source(set_string(paths, i));
    for (size_t i = 0; i < mapper->table.rows.count && !mapper->failed; i++)
        map_row(mapper, i);
    for (size_t i = 0; i < mapper->occurrences.count && !mapper->failed; i++)
        add_line(mapper, &mapper->occurrences.items[i]);
    for (size_t i = 0; i < mapper->lines.functions.count; i++)
        mapper->lines.functions.items[i].rank = MACHINE_CODE_RANK;
    if (mapper->failed || mapper->lines.failed)
        return -ENOMEM;
    return mapper->lines.list.count ? 0 : -ENOENT;
}

static int list_symbols(const struct mapper *mapper, size_t first_word, struct sass_map *map)
{
    for (size_t i = 0; i < mapper->code.functions.count; i++) {
        const struct sass_function *function = &mapper->code.functions.items[i];
        uint32_t slot = first_slot_at(mapper, function->section, function->start);
        struct sass_words words = {first_word + slot, (function->end - function->start) /
                                                          SASS_INSTRUCTION_SIZE *
                                                          SASS_METRIC_COUNT};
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
    free(mapper.row_occurrences.items);
    free(mapper.is_system.items);
    free(mapper.copies.items);
    free(mapper.occurrences.items);
    set_free(&mapper.copy_keys);
    set_free(&mapper.occurrence_keys);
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

int sass_map_totals(struct sass_map *map, const char *symbol, bool is_kernel)
{
    struct function function = {span_of_string(symbol), .is_kernel = is_kernel};
    struct function_totals totals = {.function = &function};
    struct lines lines = {.plan = &(struct plan){0}, .totals = {&totals, 1, 1}};
    struct profile profile = {0};
    int error = records_from_lines(&lines, &(struct record_options){0}, &profile);

    if (!error)
        error = unit_encode(&profile, "", &map->unit);
    map->word_count = LOAD_TIME_TOTAL_COUNT;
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
