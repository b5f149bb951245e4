#include "ptx/lines.h"

#include <errno.h>
#include <stdlib.h>

#include "base/hash.h"

/* One line of one copy, and the most-run block so far that has code of it. */
struct sighting {
    struct place place;
    uint32_t last_line, block;
    struct passes passes;
    bool is_maximum; /* `passes` are values of its own, not one block's. */
};

struct mapper {
    struct lines *lines;
    const struct flow *flow;
    const struct term *threads, *warps;
    ARRAY(struct sighting) sightings;
    struct table by_place;
    ARRAY(struct entry {
        uint32_t block, file;
        bool known;
    })
    entries; /* For each copy. */
    bool failed;
};

static bool has_location(const struct ptx_module *module, size_t first, size_t count)
{
    for (size_t i = first; i < first + count; i++)
        if (module->statements.items[i].kind == STATEMENT_LOCATION)
            return true;
    return false;
}

int lines_open(struct lines *lines, const struct ptx_module *module, struct plan *plan)
{
    lines->plan = plan;
    lines->from_text = !module->files.count || !has_location(module, 0, module->statements.count);
    lines->text_line = 1;
    return places_open(&lines->places, module);
}

void lines_close(struct lines *lines)
{
    places_close(&lines->places);
    free(lines->functions.items);
    free(lines->list.items);
    table_free(&lines->functions_by_name);
    table_free(&lines->by_number);
}

bool lines_cover(const struct lines *lines, const struct function *function)
{
    return lines->from_text ? function->statement_count > 0
                            : has_location(lines->places.module, function->first_statement,
                                           function->statement_count);
}

static uint32_t find_function(struct mapper *mapper, uint32_t copy, uint32_t file)
{
    struct lines *lines = mapper->lines;
    struct source_function added = {.name = lines->places.copies.items[copy].name, .file = file};
    uint64_t hash = hash_bytes(file, added.name);
    struct table_search search = table_search(&lines->functions_by_name, hash);
    uint32_t at;

    while (table_next(&search, &at))
        if (lines->functions.items[at].file == file &&
            span_equal(lines->functions.items[at].name, added.name))
            return at;
    added.threads = plan_new_scratch(lines->plan);
    added.warps = plan_new_scratch(lines->plan);
    at = lines->functions.count;
    mapper->failed |=
        !array_push(&lines->functions, added) || !table_insert(&lines->functions_by_name, hash, at);
    return at;
}

/* Adds two terms to a line's values. Lines are shared, but each branch is one of its own. */
static void add_to_line(struct mapper *mapper, struct line wanted, struct term first,
                        struct term second)
{
    struct lines *lines = mapper->lines;
    uint64_t hash = hash_mix(wanted.function + 1, (uint64_t)wanted.number << 32);
    struct table_search search = table_search(&lines->by_number, hash);
    struct line *line = NULL;
    uint32_t at;

    while (!wanted.column && !line && table_next(&search, &at))
        if (lines->list.items[at].function == wanted.function &&
            lines->list.items[at].number == wanted.number)
            line = &lines->list.items[at];
    if (!line) {
        wanted.values[0] = plan_new_scratch(lines->plan);
        wanted.values[1] = plan_new_scratch(lines->plan);
        at = lines->list.count;
        mapper->failed |= !array_push(&lines->list, wanted) ||
                          (!wanted.column && !table_insert(&lines->by_number, hash, at));
        line = &wanted;
    }
    plan_add(lines->plan, line->values[0], first);
    plan_add(lines->plan, line->values[1], second);
}

static struct passes passes_of(const struct mapper *mapper, uint32_t block)
{
    return (struct passes){mapper->threads[block],
                           mapper->warps ? mapper->warps[block] : (struct term){0}};
}

static void raise_sighting(struct plan *plan, struct sighting *sighting, struct passes passes)
{
    if (!sighting->is_maximum) {
        struct passes first = sighting->passes;

        sighting->passes = (struct passes){{plan_new_scratch(plan), 1},
                                           {plan_new_scratch(plan), first.warps.factor}};
        sighting->is_maximum = true;
        raise_sighting(plan, sighting, first);
    }
    plan_raise(plan, sighting->passes.threads.value, passes.threads);
    plan_raise(plan, sighting->passes.warps.value, passes.warps);
}

static void sight(struct mapper *mapper, struct place place, uint32_t last_line, uint32_t block)
{
    uint64_t hash = hash_mix((uint64_t)place.copy << 32 | place.line, place.file + 1);
    struct table_search search = table_search(&mapper->by_place, hash);
    struct sighting first = {place, last_line, block, passes_of(mapper, block), false};
    uint32_t at;

    while (table_next(&search, &at)) {
        struct sighting *seen = &mapper->sightings.items[at];

        if (seen->place.copy != place.copy || seen->place.file != place.file ||
            seen->place.line != place.line)
            continue;
        if (seen->block != block)
            raise_sighting(mapper->lines->plan, seen, first.passes);
        seen->block = block;
        return;
    }
    mapper->failed |= !array_push(&mapper->sightings, first) ||
                      !table_insert(&mapper->by_place, hash, mapper->sightings.count - 1);
}

static uint32_t depth_of(const struct mapper *mapper, uint32_t block)
{
    return mapper->flow->loops.items[flow_loop_of(mapper->flow, block)].depth;
}

/* An inlined copy is taken to be entered at its first block that is in the fewest loops. */
static void note_entry(struct mapper *mapper, struct place place, uint32_t block)
{
    const struct places *places = &mapper->lines->places;

    while (!mapper->failed && mapper->entries.count < places->copies.count)
        mapper->failed |= !array_push(&mapper->entries, (struct entry){0});
    for (; !mapper->failed; place = places->copies.items[place.copy].call) {
        struct entry *entry = &mapper->entries.items[place.copy];

        if (entry->known && depth_of(mapper, entry->block) <= depth_of(mapper, block))
            return;
        *entry = (struct entry){block, place.file, true};
        if (!place.copy)
            return;
    }
}

static void add_branch(struct mapper *mapper, uint32_t number, struct place place)
{
    const struct block *block = &mapper->flow->blocks.items[number];
    struct line line = {
        .number = place.line, .last_number = place.line, .column = place.column + !place.column};

    if (place.line && mapper->flow->arcs.items[block->first_edge].kind == ARC_TAKEN) {
        line.function = find_function(mapper, place.copy, place.file);
        add_to_line(mapper, line, mapper->threads[block->first_edge],
                    mapper->threads[block->first_edge + 1]);
    }
}

/* Copies and jumps that the compiler added have no .loc, and would pass for the line above them. */
static bool is_glue(const struct ptx_module *module, const struct statement *statement)
{
    struct lexer operands;

    if (statement->kind == STATEMENT_PLAIN)
        return word_has_stem(ptx_opcode(module, statement, &operands), "mov");
    return statement->kind != STATEMENT_CALL && !statement_is_guarded(statement);
}

static void map_block(struct mapper *mapper, uint32_t number, struct place *place)
{
    const struct ptx_module *module = mapper->flow->module;
    const struct block *block = &mapper->flow->blocks.items[number];
    bool inherited = true, sighted = false;

    for (uint32_t i = block->first; i < block->end && !mapper->failed; i++) {
        const struct statement *statement = &module->statements.items[i];

        if (statement->kind == STATEMENT_LOCATION) {
            mapper->failed |= places_follow(&mapper->lines->places, statement, place) != 0;
            inherited = sighted = false;
        } else if (statement_is_instruction(statement) && place->line && !sighted &&
                   !(inherited && is_glue(module, statement))) {
            sight(mapper, *place, place->line, number);
            note_entry(mapper, *place, number);
            sighted = true;
        }
    }
    add_branch(mapper, number, *place);
}

/* Offsets only ever grow. */
static uint32_t text_line_at(struct lines *lines, uint32_t offset)
{
    for (; lines->text_offset < offset; lines->text_offset++)
        lines->text_line += lines->places.module->text.data[lines->text_offset] == '\n';
    return lines->text_line;
}

static void map_block_to_text(struct mapper *mapper, uint32_t number)
{
    const struct block *block = &mapper->flow->blocks.items[number];
    struct place first = {0}, last = {0};

    for (uint32_t i = block->first; i < block->end; i++) {
        const struct statement *statement = &mapper->flow->module->statements.items[i];

        if (statement_is_instruction(statement)) {
            last.line = text_line_at(mapper->lines, statement->start);
            first.line = first.line ? first.line : last.line;
        }
    }
    if (first.line) {
        sight(mapper, first, last.line, number);
        note_entry(mapper, first, number);
        add_branch(mapper, number, last);
    }
}

static void add_entries(struct mapper *mapper)
{
    struct lines *lines = mapper->lines;

    for (uint32_t copy = 0; copy < mapper->entries.count && !mapper->failed; copy++) {
        struct entry entry = mapper->entries.items[copy];
        struct passes passes = passes_of(mapper, entry.block);
        struct place call = lines->places.copies.items[copy].call;
        uint32_t function;

        if (!entry.known)
            continue;
        if (!copy)
            passes.threads = mapper->threads[flow_entry_arc(mapper->flow)];
        else if (call.line)
            sight(mapper, call, call.line, entry.block);
        function = find_function(mapper, copy, entry.file);
        if (!mapper->failed) {
            plan_add(lines->plan, lines->functions.items[function].threads, passes.threads);
            plan_add(lines->plan, lines->functions.items[function].warps, passes.warps);
        }
    }
}

int lines_add_function(struct lines *lines, const struct flow *flow, const struct term *threads,
                       const struct term *warps)
{
    struct mapper mapper = {.lines = lines, .flow = flow, .threads = threads, .warps = warps};
    struct place place = {0};

    mapper.failed = places_begin_function(&lines->places, flow->function) != 0;
    for (uint32_t block = 0; block < flow->blocks.count && !mapper.failed; block++) {
        if (lines->from_text)
            map_block_to_text(&mapper, block);
        else
            map_block(&mapper, block, &place);
    }
    add_entries(&mapper);
    for (size_t i = 0; i < mapper.sightings.count && !mapper.failed; i++) {
        const struct sighting *seen = &mapper.sightings.items[i];
        struct line line = {
            .function = find_function(&mapper, seen->place.copy, seen->place.file),
            .number = seen->place.line,
            .last_number = seen->last_line,
        };

        add_to_line(&mapper, line, seen->passes.threads, seen->passes.warps);
    }
    free(mapper.sightings.items);
    free(mapper.entries.items);
    table_free(&mapper.by_place);
    return mapper.failed ? -ENOMEM : 0;
}
