#include "cc/source/statements.h"

#include "base/oom.h"
#include "cc/source/expressions.h"

#define NEVER_RUN "static_assert _Static_assert using typedef constexpr namespace"

struct cases {
    struct mark_sum total;
    mark_terms jumps; /* To all its labels so far. */
    bool has_default;
};

/* Each takes the statement's first token and the end of its block, and gives what follows it. */
static uint32_t read_statement(struct marker *marker, uint32_t at, uint32_t end);

static void add_term(mark_terms *terms, uint32_t mark, int32_t factor)
{
    oom_unless(array_push(terms, (struct mark_term){mark, factor}));
}

static uint32_t current_mark(struct marker *marker, uint32_t at)
{
    return marker->body.current < NOT_REACHED ? marker->body.current
                                              : marker_put_statement(marker, at - 1);
}

static struct expression_context context_of(struct marker *marker, uint32_t mark)
{
    return (struct expression_context){marker_sum_of(marker, mark), mark, false};
}

/* Counts the line of a statement's first token. `start` is that, or an attribute before it. */
static struct expression_context begin(struct marker *marker, uint32_t start, uint32_t at)
{
    struct expression_context context = context_of(marker, current_mark(marker, start));

    marker_note_line(marker, at, context.count, NO_MARK);
    return context;
}

static uint32_t skip_attributes(const struct tokens *tokens, uint32_t at)
{
    for (;;) {
        if (token_is(tokens, at, "[") && token_is(tokens, at + 1, "["))
            at = token_after(tokens, at);
        else if (token_is(tokens, at, "__attribute__") && token_is(tokens, at + 1, "("))
            at = token_after(tokens, at + 1);
        else
            return at;
    }
}

void statements_read_block(struct marker *marker, uint32_t brace)
{
    uint32_t end = token_partner(marker->tokens, brace);

    for (uint32_t at = brace + 1; at < end;)
        at = read_statement(marker, at, end);
}

static void put_brace(struct marker *marker, uint32_t after, const char *brace)
{
    if (marker->body.marking != MARK_NOTHING)
        buffer_append_string(marker_after(marker, after), brace);
}

/* Reads what an if or a loop controls, and sets `mark` to one at its start. */
static uint32_t read_controlled(struct marker *marker, uint32_t at, uint32_t end, uint32_t *mark)
{
    bool has_braces = token_is(marker->tokens, at, "{");

    if (!has_braces)
        put_brace(marker, at - 1, " {");
    *mark = marker_put_statement(marker, at - !has_braces);
    at = read_statement(marker, at, end);
    if (!has_braces)
        put_brace(marker, at - 1, " }");
    return at;
}

/* Reads the `init;` in the parentheses at `open`, if they have one. Gives what follows it. */
static uint32_t read_initialiser(struct marker *marker, uint32_t open,
                                 struct expression_context context)
{
    uint32_t close = token_partner(marker->tokens, open);
    uint32_t semicolon = tokens_find(marker->tokens, open + 1, close, ";");

    if (semicolon == close)
        return open + 1;
    expressions_read_statement(marker, open + 1, semicolon, context);
    return semicolon + 1;
}

static void read_condition(struct marker *marker, uint32_t first, uint32_t end,
                           struct expression_context context, struct mark_sum if_true)
{
    expressions_read(marker, first, end, context);
    if (expressions_is_one_branch(marker->tokens, first, end) &&
        !marker->tokens->list.items[end].from_system)
        marker_note_branch(marker, first, if_true, marker_add(marker, context.count, -1, if_true),
                           NO_MARK);
}

static uint32_t read_if(struct marker *marker, uint32_t start, uint32_t at, uint32_t end)
{
    const struct tokens *tokens = marker->tokens;
    struct expression_context context = begin(marker, start, at);
    uint32_t open = tokens_find(tokens, at, end, "( {"), then, otherwise;

    /* `if consteval` has no parentheses. */
    uint32_t next = read_controlled(
        marker, token_is(tokens, open, "(") ? token_after(tokens, open) : open, end, &then);

    if (next < end && token_is(tokens, next, "else"))
        next = read_controlled(marker, next + 1, end, &otherwise);
    if (open == at + 1) {
        uint32_t condition = read_initialiser(marker, open, context);

        read_condition(marker, condition, token_partner(tokens, open), context,
                       marker_sum_of(marker, then));
    }
    marker->body.current = NO_MARK;
    return next;
}

/* A loop's condition is false as often as the loop ends without a break. */
struct loop_counts {
    struct mark_sum passes;
    mark_terms ends;
};

static uint32_t read_loop_body(struct marker *marker, uint32_t at, uint32_t end,
                               struct loop_counts *loop)
{
    mark_terms *outer = marker->body.breaks;
    uint32_t mark;

    marker->body.breaks = &loop->ends;
    at = read_controlled(marker, at, end, &mark);
    marker->body.breaks = outer;
    loop->passes = marker_sum_of(marker, mark);
    return at;
}

/* Puts a mark after the loop, and gives how often its condition was evaluated. */
static struct mark_sum end_loop(struct marker *marker, uint32_t next, struct loop_counts *loop)
{
    struct mark_sum ends;

    add_term(&loop->ends, marker_put_statement(marker, next - 1), 1);
    ends = marker_sum_of_terms(marker, &loop->ends);
    free(loop->ends.items);
    return marker_add(marker, loop->passes, 1, ends);
}

static void read_loop_condition(struct marker *marker, uint32_t first, uint32_t end,
                                struct expression_context context, struct mark_sum if_true)
{
    if (first < end)
        marker_note_line(marker, first, context.count, NO_MARK);
    read_condition(marker, first, end, context, if_true);
}

static uint32_t read_for_or_while(struct marker *marker, uint32_t start, uint32_t at, uint32_t end)
{
    const struct tokens *tokens = marker->tokens;
    struct expression_context entry = begin(marker, start, at), test = entry;
    uint32_t close = token_partner(tokens, at + 1), first = read_initialiser(marker, at + 1, entry);
    uint32_t last = tokens_find(tokens, first, close, ";");
    struct loop_counts loop = {0};
    uint32_t next = read_loop_body(marker, close + 1, end, &loop);

    test.count = end_loop(marker, next, &loop);
    if (last == close && token_is(tokens, at, "for")) {
        uint32_t colon = tokens_find(tokens, first, close, ":");

        expressions_read(marker, colon + 1, close, entry);
        marker_note_line(marker, first, loop.passes, NO_MARK);
        marker_note_branch(marker, colon, loop.passes,
                           marker_add(marker, test.count, -1, loop.passes), NO_MARK);
        return next;
    }
    read_loop_condition(marker, first, last, test, loop.passes);
    test.count = marker_add(marker, test.count, -1, entry.count);
    if (last + 1 < close)
        marker_note_line(marker, last + 1, test.count, NO_MARK);
    expressions_read(marker, last + 1, close, test);
    return next;
}

static uint32_t read_do(struct marker *marker, uint32_t start, uint32_t at, uint32_t end)
{
    const struct tokens *tokens = marker->tokens;
    struct expression_context test = context_of(marker, current_mark(marker, start));
    struct loop_counts loop = {0};
    uint32_t keyword = read_loop_body(marker, at + 1, end, &loop);
    uint32_t semicolon = tokens_find(tokens, keyword, end, ";");

    loop.passes = marker_add(marker, loop.passes, -1, test.count);
    test.count = end_loop(marker, semicolon + (semicolon < end), &loop);
    if (keyword + 2 < semicolon)
        read_loop_condition(marker, keyword + 2, semicolon - 1, test, loop.passes);
    return semicolon + (semicolon < end);
}

static void note_case(struct marker *marker, uint32_t at, struct mark_sum jumps)
{
    marker_note_branch(marker, at, jumps, marker_add(marker, marker->body.cases->total, -1, jumps),
                       NO_MARK);
}

static uint32_t read_switch(struct marker *marker, uint32_t start, uint32_t at, uint32_t end)
{
    struct expression_context context = begin(marker, start, at);
    uint32_t close = token_partner(marker->tokens, at + 1), next;
    uint32_t value = read_initialiser(marker, at + 1, context);
    struct marked_body outer = marker->body;
    struct cases cases = {.total = context.count};

    expressions_read(marker, value, close, context);
    marker->body.cases = &cases;
    marker->body.breaks = NULL;
    marker->body.current = NOT_REACHED;
    put_brace(marker, close, " {");
    next = read_statement(marker, close + 1, end);
    put_brace(marker, next - 1, " }");
    if (!cases.has_default)
        note_case(marker, value,
                  marker_add(marker, cases.total, -1, marker_sum_of_terms(marker, &cases.jumps)));
    free(cases.jumps.items);
    marker->body = outer;
    marker->body.current = NO_MARK;
    return next;
}

/* The jumps to a case are those that pass its label, less those that fall in from above. */
static uint32_t read_label(struct marker *marker, uint32_t start, uint32_t at, uint32_t end)
{
    const struct tokens *tokens = marker->tokens;
    struct cases *cases = token_is(tokens, at, "case default") ? marker->body.cases : NULL;
    uint32_t colon = at, mark;
    mark_terms jumps = {0};

    for (unsigned open = 1; open && colon < end; open -= token_is(tokens, colon, ":")) {
        colon = tokens_find(tokens, colon + 1, end, "? :");
        open += token_is(tokens, colon, "?");
    }
    if (colon == end)
        return end;
    if (cases && marker->body.current != NOT_REACHED)
        add_term(&jumps, current_mark(marker, start), -1);
    mark = marker_put_statement(marker, colon);
    marker_note_line(marker, at, marker_sum_of(marker, mark), NO_MARK);
    add_term(&jumps, mark, 1);
    for (size_t i = 0; cases && i < jumps.count; i++)
        add_term(&cases->jumps, jumps.items[i].mark, jumps.items[i].factor);
    if (cases) {
        cases->has_default |= token_is(tokens, at, "default");
        note_case(marker, at, marker_sum_of_terms(marker, &jumps));
    }
    free(jumps.items);
    return read_statement(marker, colon + 1, end);
}

static uint32_t read_try(struct marker *marker, uint32_t at, uint32_t end)
{
    const struct tokens *tokens = marker->tokens;
    uint32_t mark;

    at = read_statement(marker, at + 1, end);
    while (at < end && token_is(tokens, at, "catch"))
        at = read_controlled(marker, token_after(tokens, at + 1), end, &mark);
    marker->body.current = NO_MARK;
    return at;
}

static bool defines_type(const struct tokens *tokens, uint32_t at, uint32_t end)
{
    return token_is(tokens, at, "struct class union enum") &&
           token_is(tokens, tokens_find(tokens, at, end, "{ ="), "{") &&
           token_is(tokens, end - 1, "}");
}

/* Whether a thread that starts the statement may not finish it. */
static bool may_stop(const struct marker *marker, uint32_t at, uint32_t end)
{
    for (; at < end; at++)
        if (token_is(marker->tokens, at, "(") &&
            (marker->calls_may_exit || token_is(marker->tokens, at + 1, "{")))
            return true;
    return false;
}

static uint32_t read_simple(struct marker *marker, uint32_t start, uint32_t at, uint32_t end)
{
    const struct tokens *tokens = marker->tokens;
    uint32_t semicolon = tokens_find(tokens, at, end, ";");
    struct expression_context context = {.statement = NO_MARK};
    bool precedes_cases = marker->body.cases && !marker->body.cases->jumps.count;

    if (at == semicolon)
        return semicolon + (semicolon < end);
    if (!precedes_cases && !token_is(tokens, at + token_is(tokens, at, "static"), NEVER_RUN) &&
        !token_is(tokens, at + 1, "constexpr") && !defines_type(tokens, at, semicolon))
        context = begin(marker, start, at);
    if (!token_is(tokens, at, "asm __asm __asm__"))
        expressions_read_statement(marker, at, semicolon, context);

    if (token_is(tokens, at, "break") && marker->body.breaks && context.count.count)
        add_term(marker->body.breaks, context.statement, -1);
    if (token_is(tokens, at, "return break continue goto throw"))
        marker->body.current = NOT_REACHED;
    else if (context.count.count && may_stop(marker, at, semicolon))
        marker->body.current = NO_MARK;
    return semicolon + (semicolon < end);
}

static uint32_t read_any(struct marker *marker, uint32_t start, uint32_t end)
{
    const struct tokens *tokens = marker->tokens;
    uint32_t at = skip_attributes(tokens, start);
    bool has_parentheses = token_is(tokens, at + 1, "(");

    if (token_is(tokens, at, "{")) {
        statements_read_block(marker, at);
        return token_after(tokens, at);
    }
    if (token_is(tokens, at, "if"))
        return read_if(marker, start, at, end);
    if (token_is(tokens, at, "for while") && has_parentheses)
        return read_for_or_while(marker, start, at, end);
    if (token_is(tokens, at, "do"))
        return read_do(marker, start, at, end);
    if (token_is(tokens, at, "switch") && has_parentheses)
        return read_switch(marker, start, at, end);
    if (token_is(tokens, at, "case") ||
        (token_is_name(tokens, at) && token_is(tokens, at + 1, ":")))
        return read_label(marker, start, at, end);
    if (token_is(tokens, at, "try"))
        return read_try(marker, at, end);
    return read_simple(marker, start, at, end);
}

static uint32_t read_statement(struct marker *marker, uint32_t at, uint32_t end)
{
    if (at >= end || !marker_descend(marker))
        return end;
    at = read_any(marker, at, end);
    marker_ascend(marker);
    return at;
}

uint32_t statements_read_body(struct marker *marker, uint32_t brace)
{
    uint32_t entry = marker_put_statement(marker, brace);

    statements_read_block(marker, brace);
    return entry;
}

uint32_t statements_read_sole_return(struct marker *marker, uint32_t brace)
{
    const struct tokens *tokens = marker->tokens;
    uint32_t end = token_partner(tokens, brace), at = tokens_find(tokens, brace + 1, end, "return");
    uint32_t semicolon = tokens_find(tokens, at, end, ";"), entry;

    if (at + 1 >= semicolon || token_is(tokens, at + 1, "{") ||
        marker->body.marking == MARK_NOTHING)
        return NO_MARK;
    entry = marker->body.current = marker_open_evaluation(marker, at + 1);
    expressions_read(marker, at + 1, semicolon, begin(marker, at, at));
    marker_close(marker, semicolon - 1);
    return entry;
}
