/*
 * Turning the counts of machine instructions into those of source lines. Within one copy of a
 * source function, a line counts as its most-run instruction does; the copies then add up.
 *
 * The result is a unit and a plan, as for PTX, but the words that they describe are on the host.
 */
#pragma once

#include "ptx/lines/records.h"

enum sass_metric {
    SASS_THREADS, /* That reached an instruction. */
    SASS_WARPS,
    SASS_PREDICATED_THREADS, /* Those for which it was not switched off. */
    SASS_METRIC_COUNT,
};

struct sass_request {
    struct record_options records;
    bool (*wants_kernel)(struct span name, void *context); /* Gets the context of `records`. */
};

/* A zeroed one is empty. */
struct sass_map {
    struct buffer unit, plan;
    size_t word_count;
    struct set symbols;
    ARRAY(struct sass_words { size_t first, count, mark; }) words; /* For each of those. */
    size_t shared_mark; /* One for all functions that are compiled apart from their kernels. */
};

/* -ENOENT if no wanted function has lines. */
int sass_map_lines(struct sass_map *map, struct span cubin, const struct sass_request *request,
                   struct fault *fault);

/* Which word takes a metric of the instruction at `offset` in a function. False if none does. */
bool sass_map_find(const struct sass_map *map, const char *symbol, uint64_t offset,
                   enum sass_metric metric, size_t *word);

/* Which word marks the lines of a kernel as having run uncounted. False if it has none here. */
bool sass_map_find_mark(const struct sass_map *map, const char *kernel, size_t *word);

/* The word after a kernel's totals, which marks it as having run uncounted. */
#define SASS_TOTALS_MARK LOAD_TIME_TOTAL_COUNT

/* A unit of one function's totals. Its first words are those of enum load_time_total. */
int sass_map_totals(struct sass_map *map, const char *symbol, bool is_kernel);

void sass_map_free(struct sass_map *map);
