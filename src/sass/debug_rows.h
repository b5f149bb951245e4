/* What the line table of a -G build leaves out. */
#pragma once

#include "sass/code.h"
#include "sass/line_table.h"

/*
 * Gives each row its inlined range, and ends it where a branch from before it joins its own flow.
 * The code that prepares a call's arguments has no row, so after an `if` it would make the last
 * line inside seem to have run. -ENOENT if the cubin has no DWARF that can be read.
 */
int sass_correct_debug_rows(struct line_table *table, const struct sass_code *code);
