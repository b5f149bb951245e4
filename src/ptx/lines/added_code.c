#include "ptx/lines/added_code.h"

#include <errno.h>
#include <stdlib.h>

#include "ptx/lines/debug_info.h"

/* Some statements of one block. */
struct stretch {
    uint32_t block, first, end;
};

static uint32_t rank_of(const struct flow *flow, uint32_t block)
{
    return flow->blocks.items[block].rank;
}

static uint32_t common_dominator(const struct added_code *added, uint32_t a, uint32_t b)
{
    while (a != b)
        if (rank_of(added->flow, a) > rank_of(added->flow, b))
            a = added->dominators.items[a];
        else
            b = added->dominators.items[b];
    return a;
}

/* An edge that closes a loop changes no dominator, so one pass over the others finds them. */
static void find_dominators(struct added_code *added)
{
    const struct flow *flow = added->flow;
    uint32_t *dominators = added->dominators.items;

    for (uint32_t block = 0; block < flow->blocks.count; block++)
        dominators[block] = PTX_NONE;
    for (size_t i = 0; i < flow->order.count; i++) {
        uint32_t from = flow->order.items[i];

        for (uint32_t edge = flow->blocks.items[from].first_edge;
             edge < flow->blocks.items[from].end_edge; edge++) {
            uint32_t to = flow->arcs.items[edge].to;

            if (to != flow_outside(flow) && rank_of(flow, to) > rank_of(flow, from))
                dominators[to] = dominators[to] == PTX_NONE
                                     ? from
                                     : common_dominator(added, dominators[to], from);
        }
    }
}

static bool dominates(const struct added_code *added, uint32_t gate, uint32_t block)
{
    while (block != PTX_NONE && block != gate &&
           rank_of(added->flow, block) > rank_of(added->flow, gate))
        block = added->dominators.items[block];
    return block == gate;
}

int added_code_begin_function(struct added_code *added, const struct debug_build *build,
                              const struct flow *flow)
{
    added->build = build;
    added->flow = flow;
    if (!build->is_one)
        return 0;
    if (!array_reset(&added->dominators, flow->blocks.count) ||
        (!added->latest.count && !array_reset(&added->latest, build->inlined.list.count + 1)))
        return -ENOMEM;
    added->latest.items[0] = (struct latest_position){0};
    find_dominators(added);
    return 0;
}

void added_code_free(struct added_code *added)
{
    free(added->dominators.items);
    free(added->latest.items);
}

static const struct statement *statement_at(const struct flow *flow, uint32_t at)
{
    return &flow->module->statements.items[at];
}

static const struct arc *edges_of(const struct flow *flow, uint32_t block)
{
    return &flow->arcs.items[flow->blocks.items[block].first_edge];
}

/* If the block ends with a conditional jump after these opcodes: the first of them. Else none. */
static uint32_t find_ending(const struct flow *flow, uint32_t block, const char *const backwards[3])
{
    uint32_t at = flow->blocks.items[block].end - 1;

    if (edges_of(flow, block)->kind != ARC_TAKEN)
        return PTX_NONE;
    for (size_t i = 0; i < 3; i++)
        if (!span_starts_with(flow_step_back(flow, block, &at), backwards[i]))
            return PTX_NONE;
    return at;
}

/* The block's one way on, if it does no more than make up so many values. */
static uint32_t idle_target(const struct flow *flow, uint32_t block, uint32_t most_moves)
{
    const struct block *own = block < flow_outside(flow) ? &flow->blocks.items[block] : NULL;
    uint32_t moves = 0;
    struct span text;

    if (!own || own->end_edge != own->first_edge + 1)
        return PTX_NONE;
    for (uint32_t at = own->end; (text = flow_step_back(flow, block, &at)).size;)
        if (span_starts_with(text, "mov") ? ++moves > most_moves : !span_starts_with(text, "bra"))
            return PTX_NONE;
    return edges_of(flow, block)->to;
}

/* It compares with 0, negates twice, and jumps over an arm that does nothing. */
static uint32_t find_null_test(const struct flow *flow, uint32_t block)
{
    static const char *const backwards[] = {"not.pred", "not.pred", "setp.ne.s64"};
    const struct arc *edges = edges_of(flow, block);
    uint32_t start = find_ending(flow, block, backwards);

    return start != PTX_NONE &&
                   idle_target(flow, idle_target(flow, edges[1].to, 2), 2) == edges[0].to
               ? start
               : PTX_NONE;
}

/* One block that stores, counts up, and begins no line. */
static bool is_copy_loop(const struct flow *flow, uint32_t block)
{
    static const char *const backwards[] = {"mov", "setp.lt.u", "add"};
    uint32_t at = block < flow_outside(flow) ? find_ending(flow, block, backwards) : PTX_NONE;

    if (at == PTX_NONE || edges_of(flow, block)->to != block ||
        !span_starts_with(flow_step_back(flow, block, &at), "st."))
        return false;
    for (at = flow->blocks.items[block].first; at < flow->blocks.items[block].end; at++)
        if (statement_at(flow, at)->kind == STATEMENT_LOCATION &&
            debug_loc_read(flow->module, statement_at(flow, at)).line)
            return false;
    return true;
}

/* Whether its jump is that past a copy of no bytes. */
static bool guards_copy_loop(const struct flow *flow, uint32_t block)
{
    const struct arc *edges = edges_of(flow, block);
    uint32_t loop = edges[0].kind == ARC_TAKEN ? idle_target(flow, edges[1].to, 0) : PTX_NONE;

    return is_copy_loop(flow, loop) &&
           idle_target(flow, edges_of(flow, loop)[1].to, 0) == edges[0].to;
}

/* As that of `while (true)`, or of a macro's `do ... while (0)`. */
static bool is_constant_loop_test(const struct flow *flow, uint32_t block)
{
    struct span guard = ptx_guard(flow->module, flow_last_statement(flow, block));
    struct lexer operands = {span_skip(guard, 1), 0};
    struct span predicate = lexer_text(&operands, lexer_next(&operands));
    uint32_t at = flow->blocks.items[block].end - 1;
    uint64_t value;

    if (!flow_is_loop_header(flow, block) && edges_of(flow, block)->to > block)
        return false;
    while (span_starts_with(flow_step_back(flow, block, &at), "mov")) {
        ptx_opcode(flow->module, statement_at(flow, at), &operands);
        if (span_equal(lexer_text(&operands, lexer_next(&operands)), predicate))
            return lexer_accept(&operands, ',') &&
                   (lexer_accept(&operands, '-') || lexer_number(&operands, &value));
    }
    return false;
}

/* `kind` is 'C' for a constructor without arguments, or 'D' for a destructor. */
static bool names_special_member(struct span symbol, char kind)
{
    return span_ends_with(symbol, (char[]){kind, '1', 'E', 'v', 0}) ||
           span_ends_with(symbol, (char[]){kind, '2', 'E', 'v', 0});
}

/* What a `mov` moves, or nothing. */
static struct span moved_symbol(const struct flow *flow, uint32_t at)
{
    struct lexer operands;

    if (statement_at(flow, at)->kind != STATEMENT_PLAIN ||
        !word_has_stem(ptx_opcode(flow->module, statement_at(flow, at), &operands), "mov"))
        return (struct span){0};
    lexer_next(&operands);
    return lexer_accept(&operands, ',') ? lexer_text(&operands, lexer_next(&operands))
                                        : (struct span){0};
}

/*
 * Only the compiler takes the address of a constructor or destructor, to call it for each element.
 * A constructor with default arguments gets an unnamed function around it.
 */
static bool begins_array_loop(const struct flow *flow, uint32_t at)
{
    struct span symbol = moved_symbol(flow, at);

    return names_special_member(symbol, 'C') || names_special_member(symbol, 'D') ||
           (span_starts_with(symbol, "__unnamed_") && ptx_find_function(flow->module, symbol));
}

static bool calls_destructor(const struct added_code *added, uint32_t at, uint32_t line)
{
    const struct statement *statement = statement_at(added->flow, at);
    const struct inlined_range *call;

    if (statement->kind == STATEMENT_CALL)
        return names_special_member(ptx_callee(added->flow->module, statement), 'D');
    call = inlined_ranges_find_call(&added->build->inlined,
                                    (struct code_place){DEBUG_INFO_SECTION, at + 1}, line);
    return (call && call->function.is_destructor) ||
           names_special_member(moved_symbol(added->flow, at), 'D');
}

static bool passes_address(const struct flow *flow, uint32_t at)
{
    struct span text = ptx_instruction_text(flow->module, statement_at(flow, at));

    return span_starts_with(text, "mov") || span_starts_with(text, "st.param") ||
           span_starts_with(text, "add.u64") || span_starts_with(text, "add.s64") ||
           ((span_starts_with(text, "ld.u64") || span_starts_with(text, "st.u64")) &&
            span_contains(text, "[%SP"));
}

static bool begins_with_location(const struct flow *flow, uint32_t block)
{
    if (block == flow_outside(flow))
        return false;
    for (uint32_t at = flow->blocks.items[block].first; at < flow->blocks.items[block].end; at++)
        if (statement_at(flow, at)->kind == STATEMENT_LOCATION ||
            statement_is_instruction(statement_at(flow, at)))
            return statement_at(flow, at)->kind == STATEMENT_LOCATION;
    return false;
}

/*
 * Whether the stretch only leaves a scope: by a jump, a destructor, or the test of `this` at a
 * function's end. Inlining drops the statements under a constant condition, but this code keeps the
 * position of the last of them. A `break` or a `return` without a value looks the same.
 */
static bool only_leaves_scope(const struct added_code *added, struct stretch stretch, uint32_t line)
{
    const struct flow *flow = added->flow;
    bool is_first = true;

    for (uint32_t at = stretch.first; at < stretch.end; at++) {
        if (!statement_is_instruction(statement_at(flow, at)))
            continue;
        if (calls_destructor(added, at, line))
            return true;
        if (passes_address(flow, at)) {
            is_first = false;
            continue;
        }
        if (at == find_null_test(flow, stretch.block))
            return begins_with_location(flow, edges_of(flow, stretch.block)->to);
        return is_first && statement_at(flow, at)->kind == STATEMENT_BRANCH &&
               !statement_is_guarded(statement_at(flow, at)) &&
               !inlined_ranges_find_call(&added->build->inlined,
                                         (struct code_place){DEBUG_INFO_SECTION, at + 1}, line);
    }
    return false;
}

/* As the `return` on the line after an `if`, where no statement can have been dropped. */
static bool begins_arm(const struct flow *flow, struct stretch stretch,
                       const struct latest_position *position)
{
    return position->is_on_next_line && position->block == stretch.block &&
           flow->blocks.items[stretch.block].predecessors == 1 &&
           !flow_step_back(flow, stretch.block, &stretch.first).size;
}

static struct stretch stretch_from(const struct flow *flow, uint32_t block, uint32_t first)
{
    struct stretch stretch = {block, first, first};

    while (stretch.end < flow->blocks.items[block].end &&
           statement_at(flow, stretch.end)->kind != STATEMENT_LOCATION)
        stretch.end++;
    return stretch;
}

uint32_t added_code_start(struct added_code *added, uint32_t block, uint32_t first,
                          struct debug_loc loc)
{
    const struct flow *flow = added->flow;
    struct latest_position *latest;
    struct stretch stretch;

    if (!added->build->is_one || !loc.line)
        return PTX_NONE;
    latest = &added->latest.items[loc.range];
    if (memcmp(&latest->loc, &loc, sizeof(loc)) != 0)
        *latest = (struct latest_position){loc, block, loc.line == latest->loc.line + 1, false};
    stretch = stretch_from(flow, block, first);
    for (uint32_t at = first; !latest->is_array_loop && at < stretch.end; at++)
        latest->is_array_loop = begins_array_loop(flow, at);
    if (begins_arm(flow, stretch, latest))
        return PTX_NONE;
    /* All code of a statement is reached through its first. */
    if (!dominates(added, latest->block, block) || is_copy_loop(flow, block) ||
        (latest->is_array_loop && latest->block != block) ||
        (loc.range && only_leaves_scope(added, stretch, loc.line)))
        return first;
    return find_null_test(flow, block);
}

bool added_code_has_branch(const struct added_code *added, uint32_t block, struct debug_loc loc)
{
    const struct flow *flow = added->flow;

    return added->build->is_one &&
           (added->latest.items[loc.range].is_array_loop ||
            find_null_test(flow, block) != PTX_NONE || is_copy_loop(flow, block) ||
            guards_copy_loop(flow, block) || is_constant_loop_test(flow, block));
}
