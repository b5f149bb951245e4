/* The tokens of preprocessed C++, less those of system headers and the CUDA toolkit's. */
#pragma once

#include "base/array.h"
#include "base/fault.h"
#include "base/set.h"

enum source_token_kind {
    SOURCE_NAME, /* Or a keyword. */
    SOURCE_LITERAL,
    SOURCE_PUNCTUATOR,
};

struct source_token {
    uint32_t start, end;
    uint32_t file, line, column; /* The column is that of the preprocessed line. */
    uint32_t partner;            /* Of a bracket; any other token is its own. */
    uint8_t kind;
    bool from_system; /* It was written in a system header's macro. */
};

/* Token 0 and the last are empty, so that every other has two neighbours. */
struct tokens {
    struct span text;
    ARRAY(struct source_token) list;
    struct set files; /* As the preprocessor spelled them. */
};

/* Fills the zeroed `tokens`. A NUL must follow `text`. -EINVAL if its brackets do not pair up. */
int tokens_read(struct tokens *tokens, struct span text, struct fault *fault);
void tokens_free(struct tokens *tokens);

/* `choices` are separated by spaces. */
bool token_is(const struct tokens *tokens, uint32_t at, const char *choices);

/* Past the template arguments that open at `at`, or 0 if that seems to be a comparison. */
uint32_t tokens_after_angles(const struct tokens *tokens, uint32_t at, uint32_t end);

/* The same in a declaration, where < after a name can be nothing else. `end` if they do not close.
 */
uint32_t tokens_after_parameters(const struct tokens *tokens, uint32_t at, uint32_t end);

/* The first of `choices` from `at` on that is in no brackets, or `end`. */
uint32_t tokens_find(const struct tokens *tokens, uint32_t at, uint32_t end, const char *choices);

static inline struct span token_text(const struct tokens *tokens, uint32_t at)
{
    const struct source_token *token = &tokens->list.items[at];

    return span_of(tokens->text.data + token->start, token->end - token->start);
}

static inline bool token_is_name(const struct tokens *tokens, uint32_t at)
{
    return tokens->list.items[at].kind == SOURCE_NAME;
}

static inline bool tokens_share_line(const struct tokens *tokens, uint32_t a, uint32_t b)
{
    return tokens->list.items[a].line == tokens->list.items[b].line &&
           tokens->list.items[a].file == tokens->list.items[b].file;
}

static inline uint32_t token_partner(const struct tokens *tokens, uint32_t at)
{
    return tokens->list.items[at].partner;
}

/* Past a token, and past all that it opens. */
static inline uint32_t token_after(const struct tokens *tokens, uint32_t at)
{
    return (token_partner(tokens, at) > at ? token_partner(tokens, at) : at) + 1;
}
