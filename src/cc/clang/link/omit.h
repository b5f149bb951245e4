/* Taking the counters of some functions out of IR that has them. */
#pragma once

#include "cc/clang/link/program.h"

/*
 * Removes the counters that the marked functions increment, with their records and mappings, from
 * every module. Returns 1 if there were any and that could be done, else 0, or a negative errno.
 */
int omit_counters(struct program *program, const bool *marks, struct fault *fault);

/* Makes the module use its twin, in which a run can read which functions have no counters. */
int omit_module(struct module *module, struct fault *fault);
