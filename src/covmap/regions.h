/* One function's coverage mapping: its regions of source text, and how each is counted. */
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "base/fault.h"

/* A term is zero, a counter, or the difference or sum of an expression's two terms. */
enum term_tag {
    TERM_ZERO,
    TERM_COUNTER,
    TERM_DIFFERENCE,
    TERM_SUM,
};

#define TERM_TAG(term) ((term) & 3)
#define TERM_INDEX(term) ((term) >> 2)
#define TERM_OF_COUNTER(index) ((uint32_t)(index) << 2 | TERM_COUNTER)

enum region_kind {
    REGION_CODE,
    REGION_EXPANSION,
    REGION_SKIPPED,
    REGION_GAP,
    REGION_BRANCH,
    REGION_DECISION,
    REGION_CONDITION,
};

/* A line in the upper half and a column in the lower, so that they compare as numbers. */
#define POSITION(line, column) ((uint64_t)(line) << 32 | (column))
#define POSITION_LINE(position) ((uint32_t)((position) >> 32))
/* The column at which a region of whole lines ends. It starts at column 1. */
#define END_OF_LINE UINT32_MAX

struct region {
    enum region_kind kind;
    uint32_t file; /* Each macro expansion counts as a file of its own. */
    uint64_t start, end;
    uint32_t terms[2]; /* The count; for a branch or condition, true and false. */
    /*
     * An expansion's file. The end of a decision's bits in the bitmap, and how many conditions it
     * has. A condition's number, and those that follow it.
     */
    uint32_t details[3];
};

struct expression {
    uint32_t terms[2];
};

/* A zeroed one is empty. Regions are in order of file, then of start. */
struct region_map {
    ARRAY(uint32_t) files; /* Positions in a list of source files. */
    ARRAY(struct expression) expressions;
    ARRAY(struct region) regions;
};

/*
 * Every index is checked but those of counters and source files. There is at least one region, and
 * no cycle among expressions or expansions.
 */
int region_map_decode(struct span bytes, struct region_map *map, struct fault *fault);
/* Adds `file_offset` to the position of each file. */
void region_map_encode(const struct region_map *map, uint32_t file_offset, struct buffer *out);
void region_map_free(struct region_map *map);
