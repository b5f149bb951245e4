/* A module's source functions and lines, with the values of its plan that count them. */
#pragma once

#include "profile/load_time.h"
#include "ptx/count/probe.h"
#include "ptx/lines/added_code.h"

/* What passes through something: threads, and warps if they are counted. */
struct passes {
    struct term threads, warps;
};

/* The part of a source function that lies in one file. */
struct source_function {
    struct span name;
    uint32_t file;
    uint32_t threads, warps; /* Values of the plan: how often it was entered. */
    struct term uncounted;   /* Not 0 if it may also have run uncounted. */
    uint32_t rank;           /* Tells apart functions that a macro put on the same lines. */
    bool is_inlined;         /* Somewhere in the module. */
    bool is_approximate;     /* Even if the module is not optimised. */
    bool has_no_code;        /* It gets a mapping, but no record. */
};

/* A line, or a branch. */
struct line {
    uint32_t function, number, last_number;
    uint32_t column;       /* Of a branch, else 0. */
    uint32_t values[2];    /* Of the plan: threads and warps, or taken and not taken. */
    uint32_t instructions; /* Of the plan: how many threads executed for a line. */
    bool is_call_overhead; /* It has only code that takes arguments or returns. */
};

/* A PTX function as a whole. */
struct function_totals {
    const struct function *function;
    struct term terms[LOAD_TIME_TOTAL_COUNT];
};

/* Zero it, then call lines_open(). */
struct lines {
    struct debug_locs locs;
    struct debug_build debug_build;
    struct added_code added_code;
    struct plan *plan;
    bool from_text;          /* There is no line information: the PTX stands for the source. */
    bool optimised;          /* The counts may differ from those of the source as written. */
    const struct set *paths; /* If set, files are positions in it, and not numbers of the PTX. */
    uint32_t block_size;     /* If the module is one kernel, whose blocks have a fixed size. */
    uint32_t text_offset, text_line;
    ARRAY(struct source_function) functions;
    ARRAY(struct line) list;
    ARRAY(struct function_totals) totals;
    struct table functions_by_name, by_number;
    bool failed; /* Memory ran out. */
};

int lines_open(struct lines *lines, const struct ptx_module *module, struct plan *plan);
void lines_close(struct lines *lines);

/* The position of a function, old or new, unless `failed` is set. */
uint32_t lines_find_function(struct lines *lines, struct span name, uint32_t file);

/* Adds to a line's values. Lines are shared, but each branch is one of its own. */
void lines_add_to_line(struct lines *lines, struct line wanted, struct term first,
                       struct term second, struct term instructions);

/* Whether the function has anything to map. */
bool lines_cover(const struct lines *lines, const struct function *function);

/*
 * After the last function. Inlined copies lack a function's call overhead, so the lines that have
 * nothing else would count too few, or never run.
 */
void lines_drop_call_overhead(struct lines *lines);
