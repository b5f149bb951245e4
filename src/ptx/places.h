/* Following .loc directives: which line of which source function each instruction came from. */
#pragma once

#include "base/buffer.h"
#include "ptx/module.h"

/* A line of one copy of a source function. Line 0 is none. */
struct place {
    uint32_t copy, file, line, column;
};

/* Copy 0 is the PTX function itself; the others were inlined into it. */
struct copy {
    struct span name;
    struct place call;
};

/* Zero it, then call places_open(). */
struct places {
    const struct ptx_module *module;
    struct buffer strings; /* The bytes of .debug_str. */
    struct set labels;
    ARRAY(size_t) label_offsets;

    /* Of the function in hand. */
    ARRAY(struct copy) copies;
    struct table copies_by_call;
    ARRAY(struct place) latest; /* For each file, line and column, the copy that last had it. */
    struct table latest_by_position;
};

int places_open(struct places *places, const struct ptx_module *module);
void places_close(struct places *places);

int places_begin_function(struct places *places, const struct function *function);
/* Give it each .loc of the function, in order. */
int places_follow(struct places *places, const struct statement *location, struct place *place);

/* Appends the path of a file. False if the module does not declare it. */
bool places_path(const struct places *places, uint32_t file, struct buffer *path);
