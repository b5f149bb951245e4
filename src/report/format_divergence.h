/*
 * Lines ranked by lanes wasted. Only counters that were counted directly are used: the warps that
 * enter an "if" and those that enter its "else" do not add up to those that reach it.
 */
#pragma once

#include <stdio.h>

#include "report/functions.h"

/* False, after a message, if no profile tells how warps ran. */
bool format_divergence(FILE *out, const struct functions *functions, bool json, size_t top);
