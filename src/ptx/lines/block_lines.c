#include "ptx/lines/block_lines.h"

#include <errno.h>
#include <stdlib.h>

#include "base/hash.h"
#include "ptx/lines/own_loops.h"

/* The most-run of some blocks. */
struct most_run {
    struct passes passes;
    uint32_t block;  /* The latest of them. */
    bool is_maximum; /* `passes` are values of its own, not one block's. */
};

/* One source line of one inlined copy. */
struct occurrence {
    struct debug_loc loc;
    uint32_t last_line;
    struct most_run runs;
    uint32_t instructions; /* A value of the plan. */
    bool is_call_overhead;
};

/* A block that has code of a copy. */
struct visit {
    uint32_t copy, file, block;
};

/* How often a copy is entered. */
struct entry {
    struct most_run runs;
    uint32_t file;
    uint32_t depth; /* How many of its own loops are around those blocks. */
    bool known;
};

struct mapper {
    struct lines *lines;
    const struct flow *flow;
    const struct term *threads, *warps;
    ARRAY(struct occurrence) occurrences;
    struct table by_loc;
    struct own_loops loops;
    ARRAY(struct visit) visits;
    ARRAY(struct entry) entries; /* For each copy. */
    uint32_t branches;           /* Since the last .loc. */
};

static uint32_t find_function(struct mapper *mapper, uint32_t copy, uint32_t file)
{
    return lines_find_function(mapper->lines, mapper->lines->locs.copies.items[copy].name, file);
}

static struct most_run runs_of(const struct mapper *mapper, uint32_t block)
{
    return (struct most_run){
        {mapper->threads[block], mapper->warps ? mapper->warps[block] : (struct term){0}},
        block,
        false};
}

static void raise_to(struct plan *plan, struct passes maximum, struct passes passes)
{
    plan_maximum(plan, maximum.threads.value, passes.threads);
    plan_maximum(plan, maximum.warps.value, passes.warps);
}

static void keep_maximum(struct plan *plan, struct most_run *most, struct most_run other)
{
    if (most->block == other.block && !other.is_maximum)
        return;
    if (!most->is_maximum) {
        struct passes first = most->passes;

        most->passes = (struct passes){{plan_new_scratch(plan), 1},
                                       {plan_new_scratch(plan), first.warps.factor}};
        most->is_maximum = true;
        raise_to(plan, most->passes, first);
    }
    raise_to(plan, most->passes, other.passes);
    most->block = other.block;
}

static uint64_t hash_loc(struct debug_loc loc)
{
    return hash_mix((uint64_t)loc.copy << 32 | loc.line,
                    (uint64_t)loc.range << 32 | (loc.file + 1));
}

static struct occurrence *find_occurrence(const struct mapper *mapper, struct debug_loc loc)
{
    struct table_search search = table_search(&mapper->by_loc, hash_loc(loc));

    for (uint32_t at; table_next(&search, &at);) {
        struct occurrence *seen = &mapper->occurrences.items[at];

        if (seen->loc.copy == loc.copy && seen->loc.file == loc.file &&
            seen->loc.line == loc.line && seen->loc.range == loc.range)
            return seen;
    }
    return NULL;
}

/* Gives the value of the plan that takes its instructions. */
static uint32_t note_occurrence(struct mapper *mapper, struct debug_loc loc, uint32_t last_line,
                                struct most_run runs, bool is_call_overhead)
{
    struct occurrence first = {loc, last_line, runs, 0, is_call_overhead};
    struct occurrence *seen = find_occurrence(mapper, loc);

    if (seen) {
        seen->is_call_overhead &= is_call_overhead;
        keep_maximum(mapper->lines->plan, &seen->runs, runs);
        return seen->instructions;
    }
    first.runs.is_maximum = false; /* Those values are another's. */
    first.instructions = plan_new_scratch(mapper->lines->plan);
    mapper->lines->failed |=
        !array_push(&mapper->occurrences, first) ||
        !table_insert(&mapper->by_loc, hash_loc(loc), mapper->occurrences.count - 1);
    return first.instructions;
}

/* No warp is counted on its way out of a function, so the last jumps and the return are left out.
 */
static void add_instructions(struct mapper *mapper, uint32_t value, const struct term *passes,
                             uint32_t block, uint32_t count)
{
    if (passes && !flow_ends_at(mapper->flow, block))
        plan_add(mapper->lines->plan, value,
                 (struct term){passes[block].value, passes[block].factor * (int32_t)count});
}

static uint32_t count_instructions(const struct flow *flow, uint32_t number)
{
    const struct block *block = &flow->blocks.items[number];
    uint32_t count = 0;

    for (uint32_t i = block->first; i < block->end; i++)
        count += statement_is_instruction(&flow->module->statements.items[i]);
    return count;
}

static void note_visit(struct mapper *mapper, struct debug_loc loc, uint32_t block)
{
    mapper->lines->failed |=
        !array_push(&mapper->visits, (struct visit){loc.copy, loc.file, block});
}

/*
 * An inlined copy is entered as often as the most-run of its blocks outside its own loops. The
 * first would not do: an instruction may have been moved out of the caller's loop, or into a rare
 * path.
 */
static void enter_copies(struct mapper *mapper, struct visit visit)
{
    for (struct debug_loc in = {visit.copy, .file = visit.file};;
         in = mapper->lines->locs.copies.items[in.copy].call) {
        uint32_t depth = own_loops_depth(&mapper->loops, in.copy, visit.block);
        struct entry *entry = &mapper->entries.items[in.copy];

        if (!entry->known || depth < entry->depth)
            *entry = (struct entry){runs_of(mapper, visit.block), in.file, depth, true};
        else if (in.copy && entry->runs.block != visit.block && depth == entry->depth)
            keep_maximum(mapper->lines->plan, &entry->runs, runs_of(mapper, visit.block));
        else
            return;
        if (!in.copy)
            return;
    }
}

static void add_branch(struct mapper *mapper, uint32_t number, struct debug_loc loc)
{
    const struct block *block = &mapper->flow->blocks.items[number];
    struct line line = {
        .number = loc.line, .last_number = loc.line, .column = loc.column + !loc.column};

    if (loc.line && mapper->flow->arcs.items[block->first_edge].kind == ARC_TAKEN) {
        bool inverted = debug_build_is_inverted(&mapper->lines->debug_build, mapper->flow, number);

        /* All conditions of a statement have its column, and a report adds up those of one place.
         */
        line.column += mapper->lines->debug_build.is_one ? mapper->branches++ : 0;
        line.function = find_function(mapper, loc.copy, loc.file);
        lines_add_to_line(mapper->lines, line, mapper->threads[block->first_edge + inverted],
                          mapper->threads[block->first_edge + !inverted], (struct term){0});
    }
}

/*
 * The moves, jumps and stores of results that the compiler added have no .loc, and would pass for
 * the line above them.
 */
static bool is_glue(const struct ptx_module *module, const struct statement *statement)
{
    struct lexer operands;
    struct span opcode;

    if (statement->kind != STATEMENT_PLAIN)
        return statement->kind != STATEMENT_CALL && !statement_is_guarded(statement);
    opcode = ptx_opcode(module, statement, &operands);
    return word_has_stem(opcode, "mov") || span_starts_with(opcode, "st.param");
}

/* Of the code that `first` begins. A function's heading has column 0. */
static bool is_call_overhead(const struct mapper *mapper, struct debug_loc loc,
                             const struct statement *first)
{
    struct span text = ptx_instruction_text(mapper->flow->module, first);

    return !loc.copy &&
           (!loc.column || span_starts_with(text, "ret") || span_contains(text, "[func_retval"));
}

static void follow_location(struct mapper *mapper, uint32_t statement, struct debug_loc *loc)
{
    struct lines *lines = mapper->lines;

    lines->failed |=
        debug_locs_follow(&lines->locs, &mapper->flow->module->statements.items[statement], loc) !=
        0;
    debug_build_correct(&lines->debug_build, statement, loc);
}

/* As note_occurrence(), for the code that `first` begins. */
static uint32_t note_code(struct mapper *mapper, struct debug_loc loc, uint32_t block,
                          const struct statement *first)
{
    note_visit(mapper, loc, block);
    return note_occurrence(mapper, loc, loc.line, runs_of(mapper, block),
                           is_call_overhead(mapper, loc, first));
}

static void map_block(struct mapper *mapper, uint32_t number, struct debug_loc *loc)
{
    const struct ptx_module *module = mapper->flow->module;
    const struct block *block = &mapper->flow->blocks.items[number];
    struct added_code *added = &mapper->lines->added_code;
    uint32_t end = added_code_start(added, number, block->first, *loc);
    bool inherited = true, noted = false;
    uint32_t value = 0, count = 0; /* The instructions since the last .loc, and their line's sum. */

    for (uint32_t i = block->first; i < block->end && !mapper->lines->failed; i++) {
        const struct statement *statement = &module->statements.items[i];

        if (statement->kind == STATEMENT_LOCATION) {
            follow_location(mapper, i, loc);
            end = added_code_start(added, number, i + 1, *loc);
            add_instructions(mapper, value, mapper->threads, number, count);
            inherited = noted = false;
            count = mapper->branches = 0;
        } else if (statement_is_instruction(statement) && loc->line && i < end) {
            if (!noted && !(inherited && is_glue(module, statement))) {
                value = note_code(mapper, *loc, number, statement);
                noted = true;
            }
            count += noted;
        }
    }
    add_instructions(mapper, value, mapper->threads, number, count);
    if (!mapper->lines->failed)
        own_loops_note_block(&mapper->loops, number, *loc);
    if (!added_code_has_branch(added, number, *loc))
        add_branch(mapper, number, *loc);
}

/* Each call has a larger offset than the last, so the text is scanned once. */
static uint32_t text_line_at(struct lines *lines, uint32_t offset)
{
    for (; lines->text_offset < offset; lines->text_offset++)
        lines->text_line += lines->locs.module->text.data[lines->text_offset] == '\n';
    return lines->text_line;
}

static void map_block_to_text(struct mapper *mapper, uint32_t number)
{
    const struct block *block = &mapper->flow->blocks.items[number];
    struct debug_loc first = {0}, last = {0};

    for (uint32_t i = block->first; i < block->end; i++) {
        const struct statement *statement = &mapper->flow->module->statements.items[i];

        if (statement_is_instruction(statement)) {
            last.line = text_line_at(mapper->lines, statement->start);
            first.line = first.line ? first.line : last.line;
        }
    }
    if (first.line) {
        add_instructions(mapper,
                         note_occurrence(mapper, first, last.line, runs_of(mapper, number), false),
                         mapper->threads, number, count_instructions(mapper->flow, number));
        note_visit(mapper, first, number);
        add_branch(mapper, number, last);
    }
}

static void add_entries(struct mapper *mapper)
{
    struct lines *lines = mapper->lines;

    lines->failed |= !array_reset(&mapper->entries, lines->locs.copies.count);
    for (size_t i = 0; i < mapper->visits.count && !lines->failed; i++)
        enter_copies(mapper, mapper->visits.items[i]);
    for (uint32_t copy = 0; copy < mapper->entries.count && !mapper->lines->failed; copy++) {
        struct entry entry = mapper->entries.items[copy];
        struct passes passes = entry.runs.passes;
        struct debug_loc call = lines->locs.copies.items[copy].call;
        uint32_t function;

        if (!entry.known)
            continue;
        if (!copy)
            passes.threads = mapper->threads[flow_entry_arc(mapper->flow)];
        else if (call.line)
            note_occurrence(mapper, call, call.line, entry.runs, false);
        function = find_function(mapper, copy, entry.file);
        if (!mapper->lines->failed) {
            lines->functions.items[function].is_inlined |= copy != 0;
            plan_add(lines->plan, lines->functions.items[function].threads, passes.threads);
            plan_add(lines->plan, lines->functions.items[function].warps, passes.warps);
        }
    }
}

int block_lines_add_totals(struct lines *lines, const struct flow *flow, const struct term *threads,
                           const struct term *warps, struct term launches)
{
    struct mapper mapper = {.lines = lines, .flow = flow};
    uint32_t by_threads = plan_new_scratch(lines->plan), by_warps = plan_new_scratch(lines->plan);
    struct function_totals totals = {
        flow->function,
        {
            [LOAD_TIME_LAUNCHES] = launches,
            [LOAD_TIME_THREADS] = threads[flow_entry_arc(flow)],
            [LOAD_TIME_THREAD_INSTRUCTIONS] = {by_threads, 1},
            [LOAD_TIME_WARP_INSTRUCTIONS] = {by_warps, warps != NULL},
        },
    };

    for (uint32_t block = 0; block < flow->blocks.count; block++) {
        uint32_t count = count_instructions(flow, block);

        add_instructions(&mapper, by_threads, threads, block, count);
        add_instructions(&mapper, by_warps, warps, block, count);
    }
    return array_push(&lines->totals, totals) ? 0 : -ENOMEM;
}

/* Reports hide system headers, so the work of what was inlined from them goes to the user's call.
 */
static void charge_callers(struct mapper *mapper)
{
    struct debug_locs *locs = &mapper->lines->locs;

    for (size_t i = 0; i < mapper->occurrences.count && !mapper->lines->failed; i++) {
        struct occurrence *seen = &mapper->occurrences.items[i], *call;
        struct debug_loc loc = seen->loc;

        while (loc.copy && debug_locs_is_system(locs, loc.file))
            loc = locs->copies.items[loc.copy].call;
        call = loc.copy != seen->loc.copy && !debug_locs_is_system(locs, loc.file)
                   ? find_occurrence(mapper, loc)
                   : NULL;
        if (call) {
            plan_add(mapper->lines->plan, call->instructions, (struct term){seen->instructions, 1});
            seen->instructions = plan_new_scratch(mapper->lines->plan);
        }
    }
}

/* With -G, the DWARF is not precise enough to tell every copy of an inlined line from the next. */
static bool has_repeated_line(struct mapper *mapper)
{
    struct set seen = {0};
    bool repeated = false;

    for (size_t i = 0; i < mapper->occurrences.count && !repeated; i++) {
        struct debug_loc loc = mapper->occurrences.items[i].loc;
        const uint32_t key[] = {loc.file, loc.line};
        size_t before = seen.members.count;

        if (debug_locs_is_system(&mapper->lines->locs, loc.file))
            continue;
        mapper->lines->failed |= set_add(&seen, span_of(key, sizeof(key))) < 0;
        repeated = seen.members.count == before;
    }
    set_free(&seen);
    return repeated;
}

static void add_occurrences(struct mapper *mapper)
{
    struct lines *lines = mapper->lines;
    bool is_approximate = lines->debug_build.is_one && has_repeated_line(mapper);

    for (size_t i = 0; i < mapper->occurrences.count && !lines->failed; i++) {
        const struct occurrence *seen = &mapper->occurrences.items[i];
        struct line line = {
            .function = find_function(mapper, seen->loc.copy, seen->loc.file),
            .number = seen->loc.line,
            .last_number = seen->last_line,
            .is_call_overhead = seen->is_call_overhead,
        };

        lines_add_to_line(lines, line, seen->runs.passes.threads, seen->runs.passes.warps,
                          (struct term){seen->instructions, 1});
        if (!lines->failed)
            lines->functions.items[line.function].is_approximate |= is_approximate;
    }
}

int block_lines_prepare(struct lines *lines)
{
    int error = debug_build_open(&lines->debug_build, lines->locs.module);

    lines->optimised = !lines->from_text && !lines->debug_build.is_one;
    return error;
}

int block_lines_add(struct lines *lines, const struct flow *flow, const struct term *threads,
                    const struct term *warps, struct term launches)
{
    struct mapper mapper = {.lines = lines, .flow = flow, .threads = threads, .warps = warps};
    struct debug_loc loc = {0};

    lines->failed =
        debug_locs_begin_function(&lines->locs, flow->function) ||
        lambdas_begin_function(&lines->debug_build.lambdas, flow->module, flow->function) ||
        added_code_begin_function(&lines->added_code, &lines->debug_build, flow) ||
        own_loops_open(&mapper.loops, flow, &lines->locs);
    for (uint32_t block = 0; block < flow->blocks.count && !lines->failed; block++) {
        if (lines->from_text)
            map_block_to_text(&mapper, block);
        else
            map_block(&mapper, block, &loc);
    }
    add_entries(&mapper);
    charge_callers(&mapper);
    lines->failed |= block_lines_add_totals(lines, flow, threads, warps, launches) != 0;
    add_occurrences(&mapper);
    free(mapper.occurrences.items);
    free(mapper.visits.items);
    free(mapper.entries.items);
    own_loops_close(&mapper.loops);
    table_free(&mapper.by_loc);
    return lines->failed ? -ENOMEM : 0;
}
