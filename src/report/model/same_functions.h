/* Telling which of a file's functions are the same, however many inputs and sides gave them. */
#pragma once

#include "base/set.h"
#include "report/model/function.h"

/* Leaves one of each, with symbols that differ, and gives their number. `symbols` owns new ones. */
size_t same_functions_sum(struct model_function *functions, size_t count, struct set *symbols);
