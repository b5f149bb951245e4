/* PTX tokens. Offsets are 32 bits wide: PTX_LARGEST_MODULE keeps them in range. */
#pragma once

#include "base/span.h"

enum token_kind {
    TOKEN_END = 0,
    /* Any other character stands for itself. */
    TOKEN_WORD = 256, /* A name, number, directive, or opcode with its modifiers. */
    TOKEN_STRING,     /* With its quotes. */
    TOKEN_BROKEN,     /* A string or comment that never ends. */
};

struct token {
    int kind;
    uint32_t start, end;
};

struct lexer {
    struct span text;
    uint32_t at;
};

struct token lexer_next(struct lexer *lexer);
struct token lexer_peek(const struct lexer *lexer);

/* Steps past the next token if it is of this kind. */
bool lexer_accept(struct lexer *lexer, int kind);

/* Steps past the next semicolon. False if there is none. */
bool lexer_finish_statement(struct lexer *lexer);

/* Steps past the next token if it is an integer literal, and gives its value. */
bool lexer_number(struct lexer *lexer, uint64_t *value);

static inline struct span lexer_text(const struct lexer *lexer, struct token token)
{
    return span_of(lexer->text.data + token.start, token.end - token.start);
}

/* Whether `word` is `stem`, alone or with modifiers: "bra.uni" has the stem "bra". */
static inline bool word_has_stem(struct span word, const char *stem)
{
    size_t size = strlen(stem);

    return span_starts_with(word, stem) && (word.size == size || word.data[size] == '.');
}
