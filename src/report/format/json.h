/* --format json. */
#pragma once

#include <stdio.h>

#include "report/input/llvm_cov.h"

/* llvm-cov's export. False after a message. */
bool format_json_export(FILE *out, const struct llvm_cov *cov, const struct caveats *caveats);

/* Every function's counters, for profiles that have no mapping, which llvm-cov cannot export. */
void format_json_functions(FILE *out, const struct functions *functions,
                           const struct caveats *caveats);
