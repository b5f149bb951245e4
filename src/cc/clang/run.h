/* Running the jobs of a build, with counters or a profile in those for devices. */
#pragma once

#include <signal.h>

#include "cc/clang/build.h"

/* False if the driver can run the build by itself. */
bool run_is_needed(const struct build *build);

/* Starts no further job once `*stopped` is set. Returns an exit status. */
int run_jobs(struct build *build, const volatile sig_atomic_t *stopped);
