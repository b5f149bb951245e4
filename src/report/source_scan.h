/*
 * Finding the function bodies of C, C++, CUDA and HIP by their text alone. Macros are not expanded
 * and every branch of an #if is read, so this is an estimate, for where no compiler has told.
 */
#pragma once

#include "report/source_text.h"

struct scanned_line {
    bool is_statement; /* It has more of a body than braces. */
    /* Of the function that it is part of, from the start of its declaration; else 0. */
    unsigned sides;
};

/* One for each line, at its number. The caller frees them. */
struct scanned_line *source_scan(const struct source_text *text);
