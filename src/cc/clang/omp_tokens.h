/* The tokens of preprocessed C or C++, as far as finding the end of a statement needs them. */
#pragma once

#include "base/set.h"

enum token_kind {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_LITERAL,
    TOKEN_PUNCTUATION, /* One character, or "::". */
    TOKEN_DIRECTIVE,   /* An OpenMP pragma or attribute. Its text starts at the directive's name. */
};

/* A copy reads ahead without moving the original. */
struct lexer {
    const char *next;  /* In text that ends with a NUL. */
    struct set *paths; /* Gets the files that line markers name. */
    struct token {
        enum token_kind kind;
        struct span text;
        uint32_t file, line; /* `file` is a position in `paths`. */
    } token;
    uint32_t file, line; /* Of `next`. */
};

void lexer_advance(struct lexer *lexer);

/* True if the current token is one of the `words`, which have spaces between them. */
bool lexer_at(const struct lexer *lexer, const char *words);
