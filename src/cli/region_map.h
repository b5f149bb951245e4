/* The inside of LLVM's coverage mappings: lists of source files, and one function's regions. */
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"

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

/* A line in the upper half and a column in the lower, so that places compare as numbers. */
#define PLACE_LINE(place) ((uint32_t)((place) >> 32))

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

/* One entry of __llvm_covfun. */
struct mapping_entry {
    uint64_t name_ref, hash;
    uint64_t files_ref; /* Stands for the entry of __llvm_covmap that lists its source files. */
    struct span map;
};

struct mapping_entry mapping_entry_decode(struct span bytes);
void mapping_entry_encode(const struct mapping_entry *entry, struct buffer *out);

/* Every index is checked but those of counters and source files. There is at least one region. */
int region_map_decode(struct span bytes, struct region_map *map, struct fault *fault);
void region_map_encode(const struct region_map *map, struct buffer *out);
void region_map_free(struct region_map *map);

/* Appends each path of a __llvm_covmap entry and a NUL to `paths`. */
int file_list_decode(struct span entry, uint64_t *files_ref, struct buffer *paths,
                     struct fault *fault);

/* Appends an entry in which path i has position i + 1, and returns its reference. */
uint64_t file_list_encode(const struct set *paths, struct buffer *out);
