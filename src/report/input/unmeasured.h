/*
 * What clang's own counters cannot tell of OpenMP code, which gpuprof-cc counts in another way.
 *
 * A statement that a directive leaves in place has no counters, and adds to its function's entry
 * counter instead. So do the rounds of a directive's loop. A combined directive becomes several
 * functions, each with a mapping of the same text.
 */
#pragma once

#include "report/input/functions.h"

/*
 * Marks those regions as unmeasured, and drops all but the innermost of such functions. With
 * `device_loops_hold`, devices counted their outlined loops rightly, as gpuprof-cc 0.1.0 had them.
 */
void unmeasured_mark(struct functions *functions, bool device_loops_hold);
