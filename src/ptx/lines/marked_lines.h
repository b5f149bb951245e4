/* Turning the counts of marks into those of source lines and branches. */
#pragma once

#include "ptx/lines/lines.h"
#include "ptx/lines/mark_map.h"

/* Zero it, then set the first three fields. Call the functions in their order. */
struct marked_lines {
    const struct mark_map *map;
    struct lines *lines;
    const struct term *marks; /* The count of each: a zero term if it was not compiled. */

    ARRAY(struct listed_item { uint32_t item, line; }) listed;
    ARRAY(uint32_t) entries; /* For each function of the lines, its mark. */
    struct table by_place;   /* The lines that have code. */
    ARRAY(long) paths;       /* For each file of the PTX, its position in the map's, if any. */
};

/* Fills the lines with what the map has, less what the compiler has worked out. */
int marked_lines_list(struct marked_lines *marked);

/* Charges a function's instructions to lines. `threads` has a term for each block. */
int marked_lines_add_instructions(struct marked_lines *marked, const struct flow *flow,
                                  const struct term *threads);

/* Adds the steps that set the lines' values, once the plan has set those of the marks. */
void marked_lines_add_steps(struct marked_lines *marked);

void marked_lines_free(struct marked_lines *marked);
