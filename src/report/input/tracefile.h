/* lcov's tracefiles. They do not tell the side, so their counts are taken for the host's. */
#pragma once

#include "report/caveats.h"
#include "report/model/model.h"

bool tracefile_matches(struct span bytes);

/* False after a message. */
bool tracefile_add(struct model *model, const char *path, struct caveats *caveats);
