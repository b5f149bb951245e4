/* Following .loc directives: which line of which source function each instruction came from. */
#pragma once

#include "base/buffer.h"
#include "ptx/parse/module.h"

/* A line of one copy of a source function. Line 0 is none. */
struct debug_loc {
    uint32_t copy, file, line, column;
    uint32_t range; /* With nvcc -G, which has no copies: its number among the inlined ranges. */
};

/* Copy 0 is the PTX function itself; the others were inlined into it. */
struct inlined_copy {
    struct span name;
    struct debug_loc call;
};

/* Zero it, then call debug_locs_open(). */
struct debug_locs {
    const struct ptx_module *module;
    struct buffer strings; /* The bytes of .debug_str. */
    struct set labels;
    ARRAY(size_t) label_offsets;
    struct set system_files; /* Their numbers. */

    /* Of the current function. */
    ARRAY(struct inlined_copy) copies;
    struct table copies_by_call;
    ARRAY(struct debug_loc) latest; /* For each file, line and column, the copy that last had it. */
    struct table latest_by_position;
};

int debug_locs_open(struct debug_locs *locs, const struct ptx_module *module);
void debug_locs_close(struct debug_locs *locs);

/* The file, line and column of a .loc. */
struct debug_loc debug_loc_read(const struct ptx_module *module, const struct statement *location);

int debug_locs_begin_function(struct debug_locs *locs, const struct function *function);
/* Give it each .loc of the function, in order. */
int debug_locs_follow(struct debug_locs *locs, const struct statement *location,
                      struct debug_loc *loc);

/* Appends the path of a file. False if the module does not declare it. */
bool debug_locs_path(const struct debug_locs *locs, uint32_t file, struct buffer *path);

/* Whether it is a system's, a toolkit's or an installed package's. */
bool debug_locs_is_system(const struct debug_locs *locs, uint32_t file);
