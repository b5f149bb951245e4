/* The figures of each file and line, read back from llvm-cov. */
#pragma once

#include "report/llvm_cov.h"

struct tally {
    uint64_t covered, total;
};

enum measure {
    MEASURE_LINES,
    MEASURE_FUNCTIONS,
    MEASURE_BRANCHES,
    MEASURE_MCDC,
    MEASURE_COUNT,
};

struct file_summary {
    const char *path;
    struct tally tallies[MEASURE_COUNT];
};

struct line_count {
    const char *path;
    uint32_t line;
    uint64_t count;
};

/* A zeroed one is empty. */
struct summary {
    bool has_mcdc;
    ARRAY(struct file_summary) files;
    ARRAY(struct line_count) lines;
    struct tally totals[MEASURE_COUNT];
    struct set paths;
};

/* Only the first call does anything. False after a message. */
bool summary_read(struct summary *summary, struct llvm_cov *cov);
void summary_free(struct summary *summary);
