/*
 * Flang's jobs take none of clang's options for counters. So flang makes a device's bitcode without
 * any, and the clang beside it goes on from there as it would for C.
 */
#pragma once

#include "cc/clang/build.h"

bool flang_job_is_for_gpu(const struct command *job);

/* Runs such a job without its profile flags, and turns `job` into clang's. */
int flang_hand_over(struct build *build, struct command *job);

/* After `job` has failed: says so if it is a link that flang has no device runtime for. */
void flang_explain_failure(const struct build *build, const struct command *job);
