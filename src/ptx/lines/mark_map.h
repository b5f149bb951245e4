/* What the marks in a source (ptx/marks.h) stand for: its functions, lines and branches. */
#pragma once

#include "base/array.h"
#include "base/set.h"

#define NO_MARK UINT32_MAX

struct mark_term {
    uint32_t mark;
    int32_t factor;
};

/* A range of the map's terms, whose counts add up. */
struct mark_sum {
    uint32_t first, count;
};

/* A branch, or something on a line. A line counts as the most-run thing on it. */
struct marked_item {
    uint32_t function, file, line;
    uint32_t column;         /* Of a branch, else 0. */
    struct mark_sum sums[2]; /* A branch has two: its condition was true, and false. */
    /* If this mark was compiled but none of the item's, the compiler has worked the item out. */
    uint32_t statement;
};

struct marked_function {
    uint32_t name; /* A position in the map's names. */
    uint32_t entry;
    uint32_t rank;    /* Among the functions that start on its line. */
    bool is_optional; /* Unless it was compiled, it is no device code. */
};

/* A zeroed map is empty. */
struct mark_map {
    struct set paths, names;
    ARRAY(uint32_t) owners; /* For each mark, its function. */
    ARRAY(struct mark_term) terms;
    ARRAY(struct marked_function) functions;
    ARRAY(struct marked_item) items;
};

uint64_t mark_map_hash(const struct mark_map *map);
void mark_map_free(struct mark_map *map);
