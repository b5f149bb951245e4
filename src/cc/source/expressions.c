#include "cc/source/expressions.h"

#define LOGICAL_OPERATORS "&& || and or"
/* What binds less tightly than ?: does, or ends an expression. */
#define SEPARATORS ", ; : ... <<< = += -= *= /= %= &= |= ^= <<= >>= return throw"
#define UNEVALUATED                                                                                \
    "sizeof decltype noexcept alignof alignas typeof __typeof__ __typeof "                         \
    "__decltype __alignof__ __attribute__ requires"

static bool has_statements(const struct tokens *tokens, uint32_t brace)
{
    uint32_t end = token_partner(tokens, brace);

    return tokens_find(tokens, brace + 1, end, "; if for while switch") < end;
}

/* The brace of the lambda that starts at `at`, or 0. */
static uint32_t lambda_body(const struct tokens *tokens, uint32_t at, uint32_t end)
{
    bool may_be_array = (token_is_name(tokens, at - 1) && !token_is(tokens, at - 1, "return")) ||
                        token_is(tokens, at - 1, ") ] * >");
    unsigned angles = 0;

    if (!token_is(tokens, at, "[") || token_is(tokens, at + 1, "["))
        return 0;
    at = token_after(tokens, at);
    if (!token_is_name(tokens, at) && !token_is(tokens, at, "( { < ->"))
        return 0;
    for (; at < end; at = token_after(tokens, at)) {
        angles += token_is(tokens, at, "<");
        angles -= angles && token_is(tokens, at, ">");
        if (!angles && token_is(tokens, at, "{"))
            return !may_be_array || has_statements(tokens, at) ? at : 0;
        if (token_is(tokens, at, angles ? ";" : "; , = ? :"))
            break;
    }
    return 0;
}

/* Past a token, or the brackets, template arguments or lambda that start there. */
static uint32_t skip(const struct tokens *tokens, uint32_t at, uint32_t end)
{
    uint32_t body = lambda_body(tokens, at, end), after = tokens_after_angles(tokens, at, end);

    if (token_is(tokens, at, "operator") && at + 1 < end && token_partner(tokens, at + 1) == at + 1)
        return at + 2;
    return after ? after : token_after(tokens, body ? body : at);
}

static uint32_t find(const struct tokens *tokens, uint32_t at, uint32_t end, const char *choices)
{
    while (at < end && !token_is(tokens, at, choices))
        at = skip(tokens, at, end);
    return at < end ? at : end;
}

/* && also makes a reference, as in `(T &&)`. */
static uint32_t find_logic(const struct tokens *tokens, uint32_t first, uint32_t end)
{
    uint32_t at = first;

    while ((at = find(tokens, at, end, LOGICAL_OPERATORS)) < end &&
           (at == first || at + 1 == end || tokens->list.items[at].from_system ||
            token_is(tokens, at - 1, "auto const") || token_is(tokens, at + 1, ">")))
        at++;
    return at;
}

/* Narrows `!(a && b)` to `a && b`. False, leaving the range, if it is nothing of the kind. */
static bool narrow_to_logic(const struct tokens *tokens, uint32_t *range_first, uint32_t *range_end)
{
    for (uint32_t first = *range_first, end = *range_end; first < end; first++, end--) {
        if (find(tokens, first, end, "? " SEPARATORS) < end)
            break;
        if (find_logic(tokens, first, end) < end) {
            *range_first = first;
            *range_end = end;
            return true;
        }
        while (token_is(tokens, first, "! not"))
            first++;
        if (!token_is(tokens, first, "(") || token_after(tokens, first) != end)
            break;
    }
    return false;
}

static bool is_literal(const struct tokens *tokens, uint32_t first, uint32_t end)
{
    while (token_is(tokens, first, "(") && token_after(tokens, first) == end) {
        first++;
        end--;
    }
    return first >= end || (first + 1 == end && (tokens->list.items[first].kind == SOURCE_LITERAL ||
                                                 token_is(tokens, first, "true false")));
}

bool expressions_is_one_branch(const struct tokens *tokens, uint32_t first, uint32_t end)
{
    return !is_literal(tokens, first, end) && !narrow_to_logic(tokens, &first, &end);
}

/* A line counts as its first token does. */
static void note_token(struct marker *marker, uint32_t at, struct expression_context context)
{
    if (!tokens_share_line(marker->tokens, at - 1, at) && !token_is(marker->tokens, at, "{ ;"))
        marker_note_line(marker, at, context.count,
                         context.is_conditional ? context.statement : NO_MARK);
}

static bool may_change(const struct marker *marker, struct expression_context context)
{
    return marker->body.marking == MARK_EVERYTHING && context.count.count;
}

/* For a part that is not always evaluated. Without a mark, its lines are left out. */
static struct expression_context conditional(struct marker *marker,
                                             struct expression_context context, uint32_t mark)
{
    context.count = mark == NO_MARK ? (struct mark_sum){0} : marker_sum_of(marker, mark);
    context.is_conditional = true;
    return context;
}

/* GNU C has `({ statements })`. */
static void read_statements(struct marker *marker, uint32_t brace)
{
    uint32_t outer = marker->body.current;

    marker->body.current = NO_MARK;
    marker->read_block(marker, brace);
    marker->body.current = outer;
}

static void read_brackets(struct marker *marker, uint32_t at, struct expression_context context)
{
    const struct tokens *tokens = marker->tokens;

    if (token_is(tokens, at - 1, UNEVALUATED))
        return;
    if (!token_is(tokens, at, "{") || !has_statements(tokens, at))
        expressions_read(marker, at + 1, token_partner(tokens, at), context);
    else if (token_is(tokens, at - 1, "("))
        read_statements(marker, at);
    else
        marker->read_declarations(marker, at + 1, token_partner(tokens, at));
}

/* The range has no conditions, except within brackets. */
static void read_plain(struct marker *marker, uint32_t at, uint32_t end,
                       struct expression_context context)
{
    for (; at < end; at = skip(marker->tokens, at, end)) {
        uint32_t body = lambda_body(marker->tokens, at, end);

        note_token(marker, at, context);
        if (body)
            marker->read_lambda(marker, at, body);
        else if (token_partner(marker->tokens, at) > at)
            read_brackets(marker, at, context);
    }
}

static void note_test(struct marker *marker, uint32_t at, uint32_t mark,
                      struct expression_context context)
{
    struct mark_sum if_true = marker_sum_of(marker, mark);

    marker_note_branch(marker, at, if_true, marker_sum_of(marker, mark + 1), context.statement);
}

static void read_operand(struct marker *marker, uint32_t first, uint32_t end,
                         struct expression_context context)
{
    bool is_tested =
        may_change(marker, context) && expressions_is_one_branch(marker->tokens, first, end);

    if (is_tested)
        note_test(marker, first, marker_open_operand_test(marker, first), context);
    read_plain(marker, first, end, context);
    if (is_tested)
        marker_close(marker, end - 1);
}

static void read_logic(struct marker *marker, uint32_t first, uint32_t end,
                       struct expression_context context)
{
    uint32_t at = find_logic(marker->tokens, first, end);

    if (at == end) {
        read_plain(marker, first, end, context);
        return;
    }
    read_operand(marker, first, at, context);
    while (at < end) {
        uint32_t next = find_logic(marker->tokens, at + 1, end);
        bool starts_line = !tokens_share_line(marker->tokens, at - 1, next - 1);
        bool is_marked = starts_line && may_change(marker, context);
        struct expression_context own = context;

        if (starts_line)
            own = conditional(marker, context,
                              is_marked ? marker_open_evaluation(marker, at + 1) : NO_MARK);
        note_token(marker, at, own);
        read_operand(marker, at + 1, next, own);
        if (is_marked)
            marker_close(marker, next - 1);
        at = next;
    }
}

/* The first of `choices` that belongs to no inner ?:, whose own colon is passed over. */
static uint32_t find_outside_choices(const struct tokens *tokens, uint32_t at, uint32_t end,
                                     const char *choices)
{
    for (unsigned open = 0; at < end; at = skip(tokens, at, end)) {
        if (!open && token_is(tokens, at, choices))
            return at;
        open += token_is(tokens, at, "?");
        open -= open && token_is(tokens, at, ":");
    }
    return end;
}

/* Only the condition is wrapped: the type of the result depends on how the arms are written. */
static uint32_t read_choice(struct marker *marker, uint32_t first, uint32_t question, uint32_t end,
                            struct expression_context context)
{
    const struct tokens *tokens = marker->tokens;
    uint32_t colon = find_outside_choices(tokens, question + 1, end, ":");
    uint32_t last = colon < end ? find_outside_choices(tokens, colon + 1, end, ": , ; ...") : end;
    bool is_branch = expressions_is_one_branch(tokens, first, question) &&
                     !tokens->list.items[question].from_system;
    bool starts_line = !tokens_share_line(tokens, question - 1, last - 1);
    uint32_t mark = NO_MARK;

    if ((is_branch || starts_line) && may_change(marker, context) && first < question &&
        question + 1 < colon)
        mark = marker_open_test(marker, first);
    read_logic(marker, first, question, context);
    if (mark != NO_MARK)
        marker_close(marker, question - 1);
    if (mark != NO_MARK && is_branch)
        note_test(marker, first, mark, context);

    for (uint32_t arm = 0, at = question; arm < 2 && at < end; arm++, at = colon) {
        struct expression_context own =
            starts_line ? conditional(marker, context, mark == NO_MARK ? mark : mark + arm)
                        : context;

        note_token(marker, at, own);
        expressions_read(marker, at + 1, arm ? last : colon, own);
    }
    return last;
}

static void read_list(struct marker *marker, uint32_t at, uint32_t end,
                      struct expression_context context, bool may_declare)
{
    const struct tokens *tokens = marker->tokens;

    if (!marker_descend(marker))
        return;
    while (at < end) {
        uint32_t next = find(tokens, at, end, "? " SEPARATORS);

        if (next < end && token_is(tokens, next, "?")) {
            at = read_choice(marker, at, next, end, context);
            continue;
        }
        if ((may_declare && find(tokens, at, next, "|| or") == next) || token_is(tokens, next, "="))
            read_plain(marker, at, next, context);
        else
            read_logic(marker, at, next, context);
        if (next < end)
            note_token(marker, next, context);
        may_declare = false;
        at = next + 1;
    }
    marker_ascend(marker);
}

void expressions_read(struct marker *marker, uint32_t first, uint32_t end,
                      struct expression_context context)
{
    read_list(marker, first, end, context, false);
}

void expressions_read_statement(struct marker *marker, uint32_t first, uint32_t end,
                                struct expression_context context)
{
    const struct tokens *tokens = marker->tokens;
    uint32_t logic = find_logic(tokens, first, end);

    /* No type ends in a bracket, unless it is a decltype. */
    read_list(marker, first, end, context,
              !token_is(tokens, logic - 1, ") ]") || token_is(tokens, first, "decltype"));
}
