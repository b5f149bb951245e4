/* Changes to a text, gathered in any order and applied at once. A zeroed list is empty. */
#pragma once

#include "base/array.h"
#include "base/buffer.h"

struct edits {
    ARRAY(struct edit {
        uint32_t start, end; /* What it replaces. */
        size_t first, last;  /* Its new text, in `text`. */
    })
    list;
    struct buffer text;
};

/*
 * Starts a change: what is appended to the returned buffer until the next one replaces the range.
 * Ranges do not overlap. Insertions at one place keep their order, and precede a replacement there.
 */
struct buffer *edits_replace(struct edits *edits, uint32_t start, uint32_t end);

static inline struct buffer *edits_insert(struct edits *edits, uint32_t at)
{
    return edits_replace(edits, at, at);
}

/* Appends the changed text to `out`. */
int edits_apply(struct edits *edits, struct span original, struct buffer *out);
void edits_free(struct edits *edits);
