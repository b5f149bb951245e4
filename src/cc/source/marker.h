/* The state of source_mark(), and the ways in which its readers change the text and the map. */
#pragma once

#include "cc/source/source.h"
#include "ptx/parse/edit.h"

/* In place of the current mark: no thread gets here from the statement above. */
#define NOT_REACHED (NO_MARK - 1)

typedef ARRAY(struct mark_term) mark_terms;

/* Of the function being read. */
struct marked_body {
    uint32_t function;
    uint32_t name;       /* A token, or 0 outside all functions. */
    uint32_t line_owner; /* The function that counts the line of its name. */
    enum marking marking;
    bool may_be_constant; /* The compiler may evaluate it, so it can hold no asm statement. */
    bool is_optional;
    uint32_t current;    /* The mark that counts what passes here, or NO_MARK. */
    mark_terms *breaks;  /* Takes the marks of the breaks out of the innermost loop. */
    struct cases *cases; /* Of the innermost switch. */
};

/* What an expression is part of. */
struct expression_context {
    struct mark_sum count; /* Empty for a constant expression. */
    uint32_t statement;    /* As in a marked_item. */
    bool is_conditional;   /* Its count is not the statement's. */
};

struct marker {
    struct source *source;
    const struct tokens *tokens;
    struct edits edits;
    struct marked_body body;
    bool calls_may_exit;
    unsigned depth;
    bool too_deep;
    ARRAY(struct span) scopes;
    ARRAY(uint32_t) paths; /* For each of the tokens' files, its position in the map plus one. */

    /* Expressions, statements and declarations hold one another. These lead back up. */
    void (*read_lambda)(struct marker *marker, uint32_t introducer, uint32_t body);
    void (*read_declarations)(struct marker *marker, uint32_t first, uint32_t end);
    void (*read_block)(struct marker *marker, uint32_t brace);
};

/* The declarations that the marks need, to go before the source. */
void marker_write_prelude(const struct source_dialect *dialect, struct buffer *out);

/* False if the source is nested too deeply. Else call marker_ascend() afterwards. */
bool marker_descend(struct marker *marker);

static inline void marker_ascend(struct marker *marker)
{
    marker->depth--;
}

/* Text that goes before a token, or after it. At one place, it keeps the order of the calls. */
struct buffer *marker_before(struct marker *marker, uint32_t token);
struct buffer *marker_after(struct marker *marker, uint32_t token);

/* Puts a new mark as a statement after a token, and makes it the current one. */
uint32_t marker_put_statement(struct marker *marker, uint32_t after);

/*
 * These open a wrapping before an expression, which marker_close() ends after its last token. Each
 * gives its mark. A test has two: the second is for false.
 */
uint32_t marker_open_evaluation(struct marker *marker, uint32_t first);
uint32_t marker_open_test(struct marker *marker, uint32_t first);
/* For an operand of && or ||, which keeps its type. One of a class is not counted. */
uint32_t marker_open_operand_test(struct marker *marker, uint32_t first);
void marker_close(struct marker *marker, uint32_t last);

struct mark_sum marker_sum_of(struct marker *marker, uint32_t mark);
/* `a` plus `factor` times `b`. */
struct mark_sum marker_add(struct marker *marker, struct mark_sum a, int32_t factor,
                           struct mark_sum b);
struct mark_sum marker_sum_of_terms(struct marker *marker, const mark_terms *terms);

void marker_note_line(struct marker *marker, uint32_t token, struct mark_sum count,
                      uint32_t statement);
/* Gives the function the line of its name, to which it adds nothing. */
void marker_note_start(struct marker *marker);
void marker_note_branch(struct marker *marker, uint32_t token, struct mark_sum if_true,
                        struct mark_sum if_false, uint32_t statement);
