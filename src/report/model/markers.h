/* lcov's and gcovr's markers in the source, such as LCOV_EXCL_LINE. */
#pragma once

#include "report/caveats.h"
#include "report/model/model.h"

/* In a finished model: excludes the marked lines, and drops the marked branches. */
void markers_apply(struct model *model, struct caveats *caveats);
