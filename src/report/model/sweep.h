/*
 * From nested regions of source text to the counts of lines, by the rule that llvm-cov follows. The
 * text at any place belongs to the innermost region there. A line has the highest count among the
 * region that runs into it and the code that starts on it.
 */
#pragma once

#include "covmap/regions.h"
#include "report/model/model.h"

struct counted_region {
    uint64_t start, end;
    enum region_kind kind; /* Code, an expansion, skipped or a gap. */
    uint8_t sides, unmeasured;
    struct count count;
    /* Where its function starts. */
    uint64_t function_start;
    /* It was cut from a larger region, perhaps in the middle of a lambda, which keeps its text. */
    bool is_cut;
};

/* Adds the lines of these regions to the file, and reorders them. */
void sweep_lines(struct counted_region *regions, size_t count, bool uncertain,
                 struct model_file *file);
