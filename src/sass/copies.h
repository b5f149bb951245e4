/* The copies of source functions in a cubin, with their lines and loops, from its line table. */
#pragma once

#include "sass/code.h"
#include "sass/line_table.h"

/* A function of the cubin, or what was inlined at one call. What it inlines is a part of it. */
struct sass_copy {
    struct span name;
    uint32_t call; /* One more than the position of the call's occurrence, or 0. */
    const struct sass_function *within;
    uint64_t start;
    uint64_t loops_start, loops_end; /* From the first of its own loops to the last, or both 0. */
};

/* One source line of one copy. */
struct sass_occurrence {
    uint32_t copy, path, line, range;
};

/* A zeroed one is empty. */
struct sass_copies {
    ARRAY(struct sass_copy) list;
    ARRAY(struct sass_occurrence) occurrences;
    ARRAY(uint32_t) of_row; /* One more than the position of each row's occurrence, or 0. */
};

int sass_copies_find(struct sass_copies *copies, const struct sass_code *code,
                     const struct line_table *table);
void sass_copies_free(struct sass_copies *copies);

/* Where its copy was inlined, or NULL. */
const struct sass_occurrence *sass_caller_of(const struct sass_copies *copies,
                                             const struct sass_occurrence *callee);
