/* JSON for profiles that have no mapping, which llvm-cov cannot export. */
#pragma once

#include <stdio.h>

#include "report/functions.h"

/* Every function's counters. */
void format_json_functions(FILE *out, const struct functions *functions);
