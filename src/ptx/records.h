/* Giving the lines of an instrumented module their profile records, counters and mappings. */
#pragma once

#include "profile/profile.h"
#include "ptx/instrument.h"
#include "ptx/lines.h"

/* Fills the empty `profile`, and ends the plan with the steps that set its counters. Reorders
 * `lines`. */
int records_from_lines(struct lines *lines, const struct instrument_request *request,
                       struct profile *profile);
