/* What is particular to OpenMP's jobs. */
#pragma once

#include "cc/clang/edit.h"

/* Makes a front end's job keep in its IR what openmp_fix_counters() goes by. */
void openmp_prepare_front_end(struct command *job);

/* Corrects the front-end counters of a module that no pass has run on (omp_regions.h). */
int openmp_fix_counters(LLVMModuleRef module, const struct edit_input *input);

/*
 * If `flags` ask for front-end counters in OpenMP code, runs the front end, corrects them,
 * and makes `job` go on from there.
 */
int openmp_run_front_end(struct build *build, struct command *job, const struct command *flags);

/* True for a host's job that compiles OpenMP with coverage. */
bool openmp_covers_host(const struct command *job);
/* Does for such a job what openmp_run_front_end() does, and keeps its threads from losing counts.
 */
int openmp_prepare_host(struct build *build, struct command *job);

/* Runs a job for the CPU device as if it had the profile `flags`. */
int openmp_instrument_cpu(struct build *build, struct command *job, const struct command *flags);

/* If `flags` use a profile, points them at one that knows this job's kernels (kernel_names.h). */
int openmp_match_profile(struct build *build, const struct command *job, struct command *flags);
