/* Lines ranked by lanes wasted. */
#pragma once

#include <stdio.h>

#include "report/caveats.h"
#include "report/model/model.h"

/* False, after a message, if no profile tells how warps ran. */
bool format_divergence(FILE *out, const struct model *model, const struct caveats *caveats,
                       bool json, size_t top);
