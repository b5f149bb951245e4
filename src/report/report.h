/* gpuprof report: from the named inputs to each requested format, and the coverage gates. */
#pragma once

#include "report/options.h"
#include "report/sources.h"

/* The choices of `sources` have been set. Returns the exit status. */
int report_run(const struct report_options *options, struct sources *sources);
