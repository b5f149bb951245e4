/* Random PTX programs, for testing the rewriter. The same seed gives the same control flow. */
#pragma once

#include "base/buffer.h"

#define RANDOM_FUNCTIONS 3
#define RANDOM_BLOCKS 72
/* Each block has a line number and a counter of its own, and a second counter that has a guard. */
#define RANDOM_LINES (RANDOM_FUNCTIONS * RANDOM_BLOCKS)
#define RANDOM_UNIT "0123456789abcdef"

enum random_counters {
    RANDOM_NO_COUNTERS,
    RANDOM_SOME_COUNTERS,
    RANDOM_ALL_COUNTERS,
};

/* The kernel is "random", and takes a pointer to a word for each thread, where it leaves a result.
 */
void random_ptx(uint64_t seed, enum random_counters counters, struct buffer *out);
