/*
 * From clang 23, an instrumented HIP host registers its device's counters with a collector of
 * LLVM's, which would write them a second time. These keep it out of the program.
 */
#pragma once

#include "cc/clang/build.h"

/* Whether this host job, a compile or a link, would bring the collector in. */
bool collector_in_job(const struct build *build, const struct command *job);

/* Runs such a job without it. */
int collector_run_without(struct build *build, struct command *job);
