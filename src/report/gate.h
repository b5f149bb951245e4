/* --fail-under and --fail-under-branches. */
#pragma once

#include "report/input/profiles.h"
#include "report/model/model.h"
#include "report/options.h"

#define EXIT_UNDER_THRESHOLD 3

/* Says each reason why not. */
bool gate_passes(const struct report_options *options, const struct model *model,
                 const struct profiles *profiles);
