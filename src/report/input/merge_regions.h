/*
 * Joining two compilations of one function whose regions differ: the host's and the device's
 * because of #if, or two instantiations because of "if constexpr". Laid over one another, each line
 * would have the count of the one with the smaller region there: a line that one skips would have
 * none, however often the other ran it.
 */
#pragma once

#include "report/input/functions.h"

/* Makes a new function of their sum. False if they do not span the same text. */
bool merge_regions(const struct function *function, const struct function *other,
                   struct function *result);
