/* An lcov tracefile, for genhtml and for CI services. */
#pragma once

#include <stdio.h>

#include "report/caveats.h"
#include "report/model/model.h"

#define LCOV_CAVEAT_PREFIX "# gpuprof: "

/* Paths within `root` are relative to it, unless that is NULL. */
void format_lcov(FILE *out, const struct model *model, const struct caveats *caveats,
                 const char *root);
