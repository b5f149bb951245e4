/*
 * Joining two compilations of one function, such as the host's and the device's, whose regions
 * differ because of #if. Given both, llvm-cov would take each line from the one that has the
 * smaller region there: a line that one side skips would have no count, however often the other
 * ran it.
 */
#pragma once

#include "report/functions.h"

/* Adds `other` to `function`. False, changing nothing, if they do not span the same text. */
bool merge_regions(struct function *function, const struct function *other);
