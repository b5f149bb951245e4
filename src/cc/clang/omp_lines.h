/* Counting the lines and branches of one IR function, which its debug locations tell. */
#pragma once

#include "cc/clang/omp_record.h"
#include "cc/clang/omp_source.h"

struct line_request {
    LLVMValueRef function;
    struct span path; /* Of the file, as debug locations have it. */
    const struct omp_source *source;
    const struct directive *region;
    const bool *owned; /* For each line of the region: whether it runs in this function. */
    bool *emitted;     /* Likewise; set for those that are given a count. */
};

/* The file of an instruction's or a function's debug location; empty if it has none. */
struct span omp_lines_path(LLVMValueRef value);

/* Adds counters to the function, and regions to the record. Blocks must have their names. */
void omp_lines_count(const struct line_request *request, struct omp_record *record);

static inline struct region whole_line(uint32_t line, term_t count)
{
    return (struct region){REGION_CODE, 0, POSITION(line, 1), POSITION(line, END_OF_LINE),
                           .terms = {count}};
}
