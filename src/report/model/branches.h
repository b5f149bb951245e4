/* Adding up the branches that mappings, gcov and tracefiles give for the same line. */
#pragma once

#include "report/model/model.h"

/* Fills in the outcomes of each file. */
void branches_join(struct model *model);
