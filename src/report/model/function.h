/* A function of the line model. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* How full the warps were. */
struct lanes {
    uint64_t threads, warps;             /* From the profiles that count warps too. */
    uint64_t checked_threads, converged; /* From those that have uniform counters. */
};

struct model_function {
    const char *symbol;
    uint32_t line, last_line; /* The last is 0 if unknown. */
    unsigned sides;
    bool has_calls;
    bool has_no_types;   /* Its symbol is also that of its overloads, and of all instantiations. */
    bool ran_uncounted;  /* So its counts may be too low. */
    bool top_is_unknown; /* The busiest of its lines stands in for its highest counter. */
    uint64_t calls, top_count, instructions;
    struct lanes lanes; /* Only for a function that has no file. */
};
