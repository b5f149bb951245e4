/*
 * cudafe++, nvcc's front end for the host. nvcc runs it before cicc, which needs only the module
 * identifier from it. So it is put off, and runs beside the compile of the marked source.
 */
#pragma once

#include "cc/nvcc/workplace.h"

/* Each int is an exit status. This one runs a cudafe++ job, or leaves it to the next cicc job. */
int front_end_run_or_defer(struct workplace *workplace, const struct command *job);

/* Moves the job that was left to `cicc`, if there is one, into the empty `job`. */
int front_end_take_deferred(struct workplace *workplace, const struct command *cicc,
                            struct command *job);

/* Does nothing for an empty job. */
int front_end_run(const struct command *job);

/* Applies cc/source/host_stubs.h to a file of cudafe++'s or cicc's, if there is such a file. */
int front_end_exempt_stubs(const char *path);
