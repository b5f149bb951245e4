/* The lines of all mapped functions, where those of a file lie within and over one another. */
#pragma once

#include "report/input/functions.h"

void mapped_lines_add(struct model *model, const struct functions *functions);
