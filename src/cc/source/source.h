/* A preprocessed CUDA C++ source, and how far each of its device functions is to be marked. */
#pragma once

#include "cc/source/tokens.h"
#include "ptx/marks.h"

enum marking {
    MARK_EVERYTHING,
    MARK_STATEMENTS, /* No expression is changed, so &&, || and ?: have no branches. */
    MARK_NOTHING,
};

struct source_dialect {
    bool relaxed_constexpr;    /* Device code may call any constexpr function. */
    bool one_return_constexpr; /* C++11, where that is all that such a function may hold. */
    bool no_constant_test;     /* It lacks __builtin_is_constant_evaluated(). */
    bool relocatable;
};

/* Zero it, set the dialect, and read the tokens. */
struct source {
    struct source_dialect dialect;
    struct tokens tokens;
    ARRAY(uint8_t) markings; /* For each token: that of the function whose body it opens. */
    /* Of the latest source_mark(). */
    struct mark_map map;
    ARRAY(struct function_place { uint32_t name, body; }) places; /* Tokens, for each function. */
};

void source_free(struct source *source);

/* The innermost function at a line that still has marks, or -1. */
long source_function_at(const struct source *source, struct span file, uint32_t line);

static inline enum marking source_marking(const struct source *source, uint32_t function)
{
    return source->markings.items[source->places.items[function].body];
}

/* For the next source_mark(). */
static inline void source_set_marking(struct source *source, uint32_t function,
                                      enum marking marking)
{
    source->markings.items[source->places.items[function].body] = marking;
}
