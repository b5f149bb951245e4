/*
 * Clang emits a function in the order of its text. So a line is entered at its first instruction
 * after the start of the statement before. Later ones continue it, or clean up after a statement
 * that ends there. Earlier ones prepare a directive's variables, and have the location of their
 * first use.
 */
#include "cc/clang/omp_lines.h"

#include <ctype.h>

#include "base/hash.h"
#include "base/oom.h"
#include "cc/clang/dominators.h"
#include "cc/clang/increments.h"
#include "profile/triple.h"

/* Clang's names for blocks. */
#define ROUND_BLOCKS "omp.inner.for.body"
#define LOOP_BLOCKS "for.cond while.cond do.cond"
#define ARM_BLOCKS "if.else sw.bb sw.default"
#define UNWINDING_BLOCKS "lpad ehcleanup eh.resume terminate.lpad terminate.handler"
/* A branch to one of these is a condition in the source. */
#define OUTCOME_BLOCKS                                                                             \
    "if.then if.else if.end for.body while.body do.body cond.true cond.false land.lhs.true "       \
    "land.rhs land.rhscnt lor.lhs.false lor.rhs lor.rhscnt lop.rhscnt"

/* An instruction. */
struct place {
    LLVMValueRef instruction;
    uint32_t order; /* In the function. */
    uint32_t block;
    uint32_t stretch; /* How many calls that may not return come before it in the block. */
    uint32_t line, column;
};

struct line {
    ARRAY(struct place) places;
    ARRAY(struct place) entries; /* Where threads come to it. */
    uint32_t
        pragma_end; /* If not 0, it stands for a directive, and has its statement's places too. */
    bool starts_rounds; /* It has the header of a directive's loop. */
    term_t count;
};

struct counting {
    const struct line_request *request;
    struct omp_record *record;
    LLVMValueRef entry;
    bool calls_return; /* A GPU has no exit(), and no exceptions. */
    uint32_t floor;    /* The order up to which instructions belong to earlier statements. */
    uint32_t reach;    /* The same, once the current statement is over. */
    struct dominators graph;
    ARRAY(struct line) lines;
    ARRAY(struct counter {
        uint32_t block, stretch;
        term_t term;
    })
    counters;
    struct table by_block;
};

struct span omp_lines_path(LLVMValueRef value)
{
    unsigned size = 0;
    const char *path = llvm.LLVMGetDebugLocFilename(value, &size);

    return span_of(path, path ? size : 0);
}

/* Without the number that makes it unique. */
static struct span block_name(const struct counting *counting, uint32_t block)
{
    struct span name =
        span_of_string(llvm.LLVMGetBasicBlockName(counting->graph.blocks.items[block].block));

    while (name.size && isdigit(name.data[name.size - 1]))
        name.size--;
    return name;
}

static bool block_is(const struct counting *counting, uint32_t block, const char *names)
{
    struct span name = block_name(counting, block);

    for (size_t size; *names; names += size + (names[size] == ' ')) {
        size = strcspn(names, " ");
        if (span_equal(name, span_of(names, size)))
            return true;
    }
    return false;
}

static unsigned flags_of(const struct counting *counting, uint32_t line)
{
    const struct line_request *request = counting->request;

    return omp_file_flags(&request->source->files.items[request->region->file], line);
}

/* NULL if it is not this function's to count. */
static struct line *line_at(const struct counting *counting, uint32_t number)
{
    uint32_t index = number - counting->request->region->first;

    if (index >= counting->lines.count || !counting->request->owned[index] ||
        !(flags_of(counting, number) & LINE_CODE))
        return NULL;
    return &counting->lines.items[index];
}

/* In newer LLVM, the two kinds of branch have opcodes of their own. */
static unsigned branch_targets(LLVMValueRef instruction)
{
    if (!llvm.LLVMIsATerminatorInst(instruction) || llvm.LLVMIsAInvokeInst(instruction) ||
        llvm.LLVMIsASwitchInst(instruction))
        return 0;
    return llvm.LLVMGetNumSuccessors(instruction);
}

static bool is_jump(LLVMValueRef instruction)
{
    return branch_targets(instruction) == 1;
}

static bool must_lead_block(LLVMValueRef instruction)
{
    return llvm.LLVMIsAPHINode(instruction) || llvm.LLVMIsALandingPadInst(instruction);
}

/* False for those that have the location of whatever came before, or that optimisation adds. */
static bool stands_for_line(const struct counting *counting, const struct place *place)
{
    LLVMValueRef instruction = place->instruction;

    return !must_lead_block(instruction) && !instruction_calls(instruction, "llvm.instrprof.") &&
           !instruction_calls(instruction, "llvm.lifetime.") &&
           (!is_jump(instruction) || flags_of(counting, place->line) & LINE_JUMP) &&
           span_equal(omp_lines_path(instruction), counting->request->path);
}

static void note_place(struct counting *counting, struct place place)
{
    const struct line_request *request = counting->request;
    struct line *line = line_at(counting, place.line);

    if (place.line < request->region->first || place.line > request->region->last ||
        !stands_for_line(counting, &place))
        return;
    if (line)
        oom_unless(array_push(&line->places, place));
    for (size_t i = 0; i < request->source->directives.count; i++) {
        const struct directive *directive = &request->source->directives.items[i];

        if (directive->file != request->region->file || directive->first == directive->body ||
            place.line < directive->first || place.line > directive->last ||
            !(line = line_at(counting, directive->first)))
            continue;
        line->pragma_end = directive->body;
        /* A section has no code of its own, and may start with a loop. */
        if (place.line != directive->first && strcmp(directive->name, "section") != 0)
            oom_unless(array_push(&line->places, place));
    }
}

static bool may_not_return(const struct counting *counting, LLVMValueRef instruction)
{
    return !counting->calls_return && llvm.LLVMIsACallInst(instruction) &&
           !instruction_calls(instruction, "llvm.") && !instruction_calls(instruction, "__kmpc_");
}

static void find_places(struct counting *counting)
{
    bool entered = false; /* What comes before serves the whole function. */
    uint32_t order = 0;

    for (uint32_t block = 0; block < counting->graph.blocks.count; block++) {
        uint32_t stretch = 0;

        if (block_is(counting, block, UNWINDING_BLOCKS))
            continue;
        for (LLVMValueRef at =
                 llvm.LLVMGetFirstInstruction(counting->graph.blocks.items[block].block);
             at; at = llvm.LLVMGetNextInstruction(at)) {
            if (entered)
                note_place(counting,
                           (struct place){at, ++order, block, stretch, llvm.LLVMGetDebugLocLine(at),
                                          llvm.LLVMGetDebugLocColumn(at)});
            entered |= at == counting->entry;
            stretch += may_not_return(counting, at);
        }
    }
}

static bool is_reached(const struct counting *counting, const struct place *place)
{
    return counting->graph.blocks.items[place->block].dominator != UNREACHED;
}

/* Which of the line's entries leads to the place; their number if none does. */
static size_t entry_before(const struct counting *counting, const struct line *line,
                           const struct place *place)
{
    size_t i = 0;

    while (i < line->entries.count &&
           !dominators_guard(&counting->graph, line->entries.items[i].block, place->block))
        i++;
    return i;
}

static LLVMValueRef callee_of(LLVMValueRef instruction)
{
    return llvm.LLVMIsACallInst(instruction) ? llvm.LLVMGetCalledValue(instruction) : NULL;
}

static bool is_copy(const struct counting *counting, const struct place *a, const struct place *b)
{
    return flags_of(counting, a->line) & LINE_REPEATED && a->line == b->line &&
           a->column == b->column &&
           llvm.LLVMGetInstructionOpcode(a->instruction) ==
               llvm.LLVMGetInstructionOpcode(b->instruction) &&
           callee_of(a->instruction) == callee_of(b->instruction) &&
           (!is_jump(a->instruction) ||
            span_equal(block_name(counting, a->block), block_name(counting, b->block)));
}

/* Whether threads come to the line here, given that none of its entries so far leads here. */
static bool is_entry(const struct counting *counting, const struct line *line,
                     const struct place *place)
{

    return !line->entries.count || is_copy(counting, line->entries.items, place) ||
           (!line->pragma_end && block_is(counting, place->block, ARM_BLOCKS) &&
            !is_jump(place->instruction));
}

static bool has_place_in(const struct counting *counting, const struct line *line,
                         const char *names)
{
    for (size_t i = 0; i < line->places.count; i++)
        if (block_is(counting, line->places.items[i].block, names))
            return true;
    return false;
}

/* Before a directive's loop, each thread goes over its header, maybe in a round of another loop. */
static void find_rounds(const struct counting *counting, struct line *line)
{
    for (size_t i = 0; i < line->places.count; i++) {
        const struct place *place = &line->places.items[i];
        size_t entry = entry_before(counting, line, place);

        if (!is_reached(counting, place) || !block_is(counting, place->block, ROUND_BLOCKS))
            continue;
        if (entry == line->entries.count)
            oom_unless(array_push(&line->entries, *place));
        else if (line->entries.items[entry].block != place->block)
            line->entries.items[entry] = *place;
    }
    line->starts_rounds = line->entries.count;
}

static void find_entries_after(const struct counting *counting, struct line *line, uint32_t floor)
{
    for (size_t i = 0; i < line->places.count; i++) {
        const struct place *place = &line->places.items[i];

        if (place->order > floor && is_reached(counting, place) &&
            is_entry(counting, line, place) &&
            entry_before(counting, line, place) == line->entries.count)
            oom_unless(array_push(&line->entries, *place));
    }
}

static void find_entries(struct counting *counting, struct line *line, uint32_t number)
{
    if (flags_of(counting, number) & LINE_FOR &&
        (has_place_in(counting, line, "omp.inner.for.cond") ||
         !has_place_in(counting, line, "for.cond")))
        find_rounds(counting, line);
    if (!line->entries.count)
        find_entries_after(counting, line, counting->floor);
    if (!line->entries.count)
        find_entries_after(counting, line, 0);
    for (size_t i = 0; i < line->places.count && line->entries.count; i++) {
        const struct place *place = &line->places.items[i];

        if (place->block == line->entries.items[0].block && place->order > counting->reach &&
            (!line->pragma_end || place->line < line->pragma_end))
            counting->reach = place->order;
    }
}

static term_t count_at(struct counting *counting, const struct place *place)
{
    struct counter counter = {place->block, place->stretch, TERM_ZERO};
    uint64_t hash = hash_mix(place->block, (uint64_t)place->stretch << 32);
    struct table_search search = table_search(&counting->by_block, hash);
    uint32_t position;

    while (table_next(&search, &position)) {
        const struct counter *known = &counting->counters.items[position];

        if (known->block == counter.block && known->stretch == counter.stretch)
            return known->term;
    }
    counter.term = omp_record_count(counting->record, counting->entry, place->instruction, NULL);
    oom_unless(table_insert(&counting->by_block, hash, counting->counters.count) &&
               array_push(&counting->counters, counter));
    return counter.term;
}

static term_t subtract(struct counting *counting, term_t a, term_t b)
{
    return omp_record_combine(counting->record, TERM_DIFFERENCE, a, b);
}

static uint32_t target_of(const struct counting *counting, const struct place *place, unsigned edge)
{
    return dominators_position(&counting->graph, llvm.LLVMGetSuccessor(place->instruction, edge));
}

/* TERM_ZERO if other edges lead to the same block. */
static term_t count_edge(struct counting *counting, const struct place *place, unsigned edge)
{
    struct place start = {.block = target_of(counting, place, edge)};
    const struct block *block = &counting->graph.blocks.items[start.block];

    if (block->entries != 1)
        return TERM_ZERO;
    start.instruction = llvm.LLVMGetFirstInstruction(block->block);
    while (must_lead_block(start.instruction))
        start.instruction = llvm.LLVMGetNextInstruction(start.instruction);
    return count_at(counting, &start);
}

static struct region region_at(enum region_kind kind, uint32_t line, uint32_t column)
{
    column += !column;
    return (struct region){kind, .start = POSITION(line, column),
                           .end = POSITION(line, column + 1)};
}

/* A branch has the location of its statement or operator, and its operand that of the condition. */
static struct region region_of_condition(const struct counting *counting, const struct place *place)
{
    LLVMValueRef value = llvm.LLVMGetOperand(place->instruction, 0);

    if (!llvm.LLVMIsAInstruction(value) || !line_at(counting, llvm.LLVMGetDebugLocLine(value)) ||
        !span_equal(omp_lines_path(value), counting->request->path))
        value = place->instruction;
    return region_at(REGION_BRANCH, llvm.LLVMGetDebugLocLine(value),
                     llvm.LLVMGetDebugLocColumn(value));
}

static void add_two_ways(struct counting *counting, const struct place *place, uint32_t ordinal)
{
    struct region region = region_of_condition(counting, place);
    LLVMValueRef condition = llvm.LLVMGetOperand(place->instruction, 0);
    term_t *terms = region.terms;

    if (!llvm.LLVMIsAInstruction(condition))
        return;
    if (branch_targets(place->instruction)) {
        terms[0] = count_edge(counting, place, 0);
        terms[1] = count_edge(counting, place, 1);
    }
    if (!terms[0] && !terms[1])
        terms[0] =
            omp_record_count(counting->record, counting->entry, place->instruction, condition);
    for (int i = 0; i < 2; i++)
        if (!terms[i])
            terms[i] = subtract(counting, count_at(counting, place), terms[!i]);
    omp_record_add(counting->record, region, ordinal);
}

/* As in clang's mappings, each case is a branch, and so is the default even if none is written. */
static void add_cases(struct counting *counting, const struct place *place, uint32_t *ordinal)
{
    struct region region = region_of_condition(counting, place);
    term_t all = count_at(counting, place), rest = all;

    for (unsigned edge = llvm.LLVMGetNumSuccessors(place->instruction); edge-- > 0;) {
        region.terms[0] = edge ? count_edge(counting, place, edge) : rest;
        if (!region.terms[0])
            continue;
        region.terms[1] = subtract(counting, all, region.terms[0]);
        if (edge)
            rest = subtract(counting, rest, region.terms[0]);
        omp_record_add(counting->record, region, (*ordinal)++);
    }
}

static void add_branch(struct counting *counting, const struct place *place, uint32_t *ordinal)
{
    LLVMValueRef instruction = place->instruction;

    if (branch_targets(instruction) == 2) {
        if (block_is(counting, target_of(counting, place, 0), OUTCOME_BLOCKS) ||
            block_is(counting, target_of(counting, place, 1), OUTCOME_BLOCKS))
            add_two_ways(counting, place, (*ordinal)++);
    } else if (llvm.LLVMIsASwitchInst(instruction)) {
        if (block_is(counting, target_of(counting, place, 0), "sw.default sw.epilog"))
            add_cases(counting, place, ordinal);
    } else if (llvm.LLVMIsASelectInst(instruction) &&
               span_starts_with(llvm_name(instruction), "cond") &&
               llvm.LLVMGetTypeKind(llvm.LLVMTypeOf(llvm.LLVMGetOperand(instruction, 0))) ==
                   LLVMIntegerTypeKind) {
        add_two_ways(counting, place, (*ordinal)++);
    }
}

/* What follows one entry on its line. A line shows the highest count of its regions. */
static void add_details(struct counting *counting, const struct line *line, size_t entry)
{
    uint32_t ordinal = 0, block = line->entries.items[entry].block;

    for (size_t i = 0; i < line->places.count; i++) {
        const struct place *place = &line->places.items[i];

        if (entry_before(counting, line, place) != entry)
            continue;
        if (place->block != block && block_is(counting, place->block, LOOP_BLOCKS)) {
            struct region region = region_at(REGION_CODE, place->line, place->column);

            region.terms[0] = count_at(counting, place);
            omp_record_add(counting->record, region, block = place->block);
        }
        add_branch(counting, place, &ordinal);
    }
}

static void count_line(struct counting *counting, size_t index)
{
    uint32_t number = counting->request->region->first + index;
    struct line *line = &counting->lines.items[index];

    if (!(flags_of(counting, number) & LINE_CONTINUED))
        counting->floor = counting->reach;

    if (index && line[-1].starts_rounds && flags_of(counting, number) & LINE_HEADER) {
        line->starts_rounds = true;
        line->count = line[-1].count;
    } else if (line->places.count) {
        find_entries(counting, line, number);
    } else {
        return;
    }
    for (size_t i = 0; i < line->entries.count; i++) {
        line->count = omp_record_combine(counting->record, TERM_SUM, line->count,
                                         count_at(counting, &line->entries.items[i]));
        if (!line->pragma_end)
            add_details(counting, line, i);
    }
    if (line_at(counting, number)) {
        omp_record_add(counting->record, whole_line(number, line->count), 0);
        counting->request->emitted[index] = true;
    }
}

void omp_lines_count(const struct line_request *request, struct omp_record *record)
{
    const char *triple = llvm.LLVMGetTarget(llvm.LLVMGetGlobalParent(request->function));
    struct counting counting = {
        .request = request,
        .record = record,
        .entry = increment_on_entry(request->function),
        .calls_return = triple_is_nvidia(triple) || triple_is_amd(triple),
    };

    oom_unless(array_reset(&counting.lines, request->region->last - request->region->first + 1));
    dominators_find(&counting.graph, request->function);
    find_places(&counting);
    for (size_t i = 0; i < counting.lines.count; i++) {
        count_line(&counting, i);
        free(counting.lines.items[i].places.items);
        free(counting.lines.items[i].entries.items);
    }
    dominators_free(&counting.graph);
    free(counting.lines.items);
    free(counting.counters.items);
    table_free(&counting.by_block);
}
