#include "ptx/parse/flow.h"

#include <errno.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/hash.h"

struct builder {
    struct flow *flow;
    const struct statement *statements; /* The function's own; indices here count from it. */
    uint32_t count;
    bool relocatable;
    struct fault *fault;
    struct table labels;
    /* Branches and their targets, in the order of the branches. */
    ARRAY(struct jump { uint32_t from, to; }) jumps;
};

/* Until blocks are numbered, block_of holds these. */
enum {
    STARTS_BLOCK = 1,
};

static struct span label_name(const struct builder *builder, uint32_t index)
{
    struct lexer lexer = {builder->flow->module->text, builder->statements[index].start};

    return lexer_text(&lexer, lexer_next(&lexer));
}

/* Inline assembly repeats its labels, each time in a scope of its own. */
static int find_label(const struct builder *builder, struct span name, uint32_t scope,
                      enum statement_kind kind, uint32_t *index)
{
    for (; scope != PTX_NONE; scope = builder->flow->module->scope_parents.items[scope]) {
        struct table_search search = table_search(&builder->labels, hash_bytes(scope, name));

        while (table_next(&search, index))
            if (builder->statements[*index].scope == scope &&
                builder->statements[*index].kind == kind &&
                span_equal(label_name(builder, *index), name))
                return 0;
    }
    return fault_set(builder->fault, EINVAL,
                     "its PTX is malformed: %.*s branches to the unknown label %.*s",
                     SPAN_FORMAT(builder->flow->function->name), SPAN_FORMAT(name));
}

static int add_jump(struct builder *builder, uint32_t from, struct span label, uint32_t scope)
{
    struct jump jump = {.from = from};
    int error = find_label(builder, label, scope, STATEMENT_LABEL, &jump.to);

    if (error)
        return error;
    /* Many branches through one long table would take quadratic time and memory. */
    if (builder->jumps.count > builder->flow->module->text.size)
        return fault_set(builder->fault, EFBIG, "its PTX has more branch targets than bytes");
    builder->flow->block_of.items[jump.to] = STARTS_BLOCK;
    return array_push(&builder->jumps, jump) ? 0 : -ENOMEM;
}

/* In a table, N<2> stands for N0 and N1. */
static int add_table_entry(struct builder *builder, uint32_t from, struct lexer *lexer,
                           uint32_t scope)
{
    struct span stem = lexer_text(lexer, lexer_next(lexer));
    struct buffer label = {0};
    uint64_t count = 0;
    int error = 0;

    if (!lexer_accept(lexer, '<'))
        return add_jump(builder, from, stem, scope);
    if (!lexer_number(lexer, &count) || !lexer_accept(lexer, '>'))
        return fault_set(builder->fault, EINVAL,
                         "its PTX is malformed: the labels %.*s<...> have no number",
                         SPAN_FORMAT(stem));
    buffer_append_span(&label, stem);
    for (uint64_t i = 0; !error && i < count; i++) {
        buffer_truncate(&label, stem.size);
        buffer_append_decimal(&label, i);
        error = label.failed ? -ENOMEM : add_jump(builder, from, buffer_span(&label), scope);
    }
    buffer_free(&label);
    return error;
}

static int add_jumps(struct builder *builder, uint32_t from)
{
    const struct statement *branch = &builder->statements[from], *table;
    struct token token, last = {0};
    struct lexer lexer;
    uint32_t index;
    int error;

    ptx_opcode(builder->flow->module, branch, &lexer);
    while ((token = lexer_next(&lexer)).kind != ';' && token.kind != TOKEN_END)
        last = token;
    if (branch->kind == STATEMENT_BRANCH)
        return add_jump(builder, from, lexer_text(&lexer, last), branch->scope);

    error = find_label(builder, lexer_text(&lexer, last), branch->scope, STATEMENT_TARGETS, &index);
    if (error)
        return error;
    table = &builder->statements[index];
    lexer = (struct lexer){span_of(lexer.text.data, table->end), table->start};
    for (int skipped = 0; skipped < 3; skipped++) /* name : .branchtargets */
        lexer_next(&lexer);
    do {
        error = add_table_entry(builder, from, &lexer, table->scope);
    } while (!error && lexer_accept(&lexer, ','));
    return error;
}

static bool may_exit(const struct builder *builder, const struct statement *call)
{
    const struct ptx_module *module = builder->flow->module;
    const struct function *callee;
    struct span name;

    if (!module->any_function_exits && !builder->relocatable)
        return false;
    name = ptx_callee(module, call);
    callee = ptx_find_function(module, name);
    if (callee) /* The linker may pick another module's copy of a weak function. */
        return callee->exits || callee->calls || (callee->is_weak && builder->relocatable);
    return !ptx_is_system_call(name);
}

/* Nothing may come between a call and the loads of its results. */
static uint32_t end_of_call(const struct builder *builder, uint32_t call)
{
    uint32_t last = call;
    struct lexer operands;

    for (uint32_t i = call + 1; i < builder->count; i++) {
        const struct statement *next = &builder->statements[i];

        if (next->kind == STATEMENT_PLAIN &&
            span_starts_with(ptx_opcode(builder->flow->module, next, &operands), "ld.param"))
            last = i;
        else if (next->kind != STATEMENT_LOCATION)
            break;
    }
    return last;
}

static int mark_block_starts(struct builder *builder)
{
    uint32_t *marks = builder->flow->block_of.items;
    int error = 0;

    for (uint32_t i = 0; i < builder->count; i++) {
        const struct statement *statement = &builder->statements[i];

        if ((statement->kind == STATEMENT_LABEL || statement->kind == STATEMENT_TARGETS) &&
            !table_insert(&builder->labels, hash_bytes(statement->scope, label_name(builder, i)),
                          i))
            return -ENOMEM;
    }
    marks[0] = STARTS_BLOCK;
    for (uint32_t i = 0; i < builder->count && !error; i++) {
        uint8_t kind = builder->statements[i].kind;

        if (kind == STATEMENT_BRANCH || kind == STATEMENT_TABLE_BRANCH)
            error = add_jumps(builder, i);
        if (kind == STATEMENT_CALL && may_exit(builder, &builder->statements[i]))
            marks[end_of_call(builder, i) + 1] = STARTS_BLOCK;
        else if (kind > STATEMENT_PLAIN && kind != STATEMENT_CALL)
            marks[i + 1] = STARTS_BLOCK;
    }
    return error;
}

static int make_blocks(struct builder *builder)
{
    struct flow *flow = builder->flow;
    uint32_t first = flow->function->first_statement;

    for (uint32_t i = 0; i < builder->count; i++) {
        uint32_t number = flow->blocks.count;

        if (flow->block_of.items[i] == STARTS_BLOCK &&
            !(array_push(&flow->blocks, (struct block){.first = first + i}) &&
              array_push(&flow->arcs, (struct arc){number, number, .kind = ARC_BLOCK})))
            return -ENOMEM;
        flow->block_of.items[i] = flow->blocks.count - 1;
        flow->blocks.items[flow->blocks.count - 1].end = first + i + 1;
    }
    return 0;
}

static bool add_edge(struct flow *flow, uint32_t from, uint32_t to, enum arc_kind kind)
{
    if (to != flow_outside(flow))
        flow->blocks.items[to].predecessors++;
    return array_push(&flow->arcs, (struct arc){from, to, .kind = kind});
}

static bool block_escapes(const struct builder *builder, const struct block *block)
{
    const struct statement *statements = builder->flow->module->statements.items;

    for (uint32_t i = block->first; i < block->end; i++)
        if (statements[i].kind == STATEMENT_CALL && may_exit(builder, &statements[i]))
            return true;
    return false;
}

static bool add_edges(struct builder *builder, uint32_t number, size_t *next_jump)
{
    struct flow *flow = builder->flow;
    const struct statement *last = flow_last_statement(flow, number);
    enum arc_kind kind = last->kind == STATEMENT_TABLE_BRANCH ? ARC_TABLE
                         : statement_is_guarded(last)         ? ARC_TAKEN
                                                              : ARC_JUMP;
    bool steers = last->kind > STATEMENT_PLAIN && last->kind != STATEMENT_CALL, added = true;

    for (; *next_jump < builder->jumps.count; ++*next_jump) {
        struct jump jump = builder->jumps.items[*next_jump];

        if (&builder->statements[jump.from] != last)
            break;
        added &= add_edge(flow, number, flow->block_of.items[jump.to], kind);
    }
    if (last->kind == STATEMENT_LEAVE)
        added &= add_edge(flow, number, flow_outside(flow), kind);
    if (!steers || statement_is_guarded(last))
        added &= add_edge(flow, number, number + 1, ARC_FALL);
    if (flow->function->calls && block_escapes(builder, &flow->blocks.items[number]))
        added &= add_edge(flow, number, flow_outside(flow), ARC_ESCAPE);
    return added;
}

static void mark_leaving_blocks(struct flow *flow)
{
    /* Two passes from the last block to the first, so that backward branches are followed too. */
    for (size_t step = 2 * flow->blocks.count; step-- > 0;) {
        struct block *block = &flow->blocks.items[step % flow->blocks.count];
        uint32_t next = flow->arcs.items[block->first_edge].to;

        block->only_leaves = block->end_edge == block->first_edge + 1 && flow_ends_at(flow, next);
        for (uint32_t i = block->first; block->only_leaves && i < block->end; i++) {
            const struct statement *statement = &flow->module->statements.items[i];

            if (statement_is_instruction(statement))
                block->only_leaves =
                    statement->kind == STATEMENT_LEAVE || statement->kind == STATEMENT_BRANCH;
        }
    }
}

static int make_edges(struct builder *builder)
{
    struct flow *flow = builder->flow;
    size_t next_jump = 0;

    if (!add_edge(flow, flow_outside(flow), 0, ARC_ENTRY))
        return -ENOMEM;
    for (uint32_t number = 0; number < flow->blocks.count; number++) {
        flow->blocks.items[number].first_edge = flow->arcs.count;
        if (!add_edges(builder, number, &next_jump))
            return -ENOMEM;
        flow->blocks.items[number].end_edge = flow->arcs.count;
    }
    mark_leaving_blocks(flow);
    return 0;
}

int flow_build(struct flow *flow, const struct ptx_module *module, const struct function *function,
               bool relocatable, struct fault *fault)
{
    struct builder builder = {
        .flow = flow,
        .statements = module->statements.items + function->first_statement,
        .count = function->statement_count,
        .relocatable = relocatable,
        .fault = fault,
    };
    int error;

    flow->module = module;
    flow->function = function;
    flow->blocks.count = flow->arcs.count = flow->loops.count = 0;
    error = array_reset(&flow->block_of, builder.count + 1) ? mark_block_starts(&builder) : -ENOMEM;
    if (!error)
        error = make_blocks(&builder);
    if (!error)
        error = make_edges(&builder);
    table_free(&builder.labels);
    free(builder.jumps.items);
    return error;
}

void flow_free(struct flow *flow)
{
    free(flow->blocks.items);
    free(flow->arcs.items);
    free(flow->loops.items);
    free(flow->order.items);
    free(flow->block_of.items);
}

struct span flow_step_back(const struct flow *flow, uint32_t block, uint32_t *at)
{
    while (*at > flow->blocks.items[block].first) {
        const struct statement *statement = &flow->module->statements.items[--*at];

        if (statement_is_instruction(statement))
            return ptx_instruction_text(flow->module, statement);
    }
    return (struct span){0};
}
