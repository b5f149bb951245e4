/* A run: the processes whose counts add up in one file. docs/clusters.md gives the rules. */
#pragma once

#include "base/buffer.h"
#include "profile/launch.h"

/* In which gpuprof-exec hands its run down to the command's processes. */
#define RUN_VARIABLE "GPUPROF_RUN"

struct run {
    uint64_t started_ns;
    uint64_t job;         /* One launch by mpirun, srun or the like; or 0. */
    uint64_t launched_ns; /* When this node's launcher started, if `job` names it; else 0. */
};

/* The run of this process, which started at `started_ns`. */
struct run run_find(uint64_t started_ns, variable_lookup variable);

/* Appends the value of RUN_VARIABLE that makes run_find() give the same. */
void run_describe(const struct run *run, struct buffer *text);

/* Whether a file that `job` last wrote at `written_ns` is of this run; or just of its job. */
bool run_includes(const struct run *run, uint64_t job, uint64_t written_ns);
bool run_job_includes(const struct run *run, uint64_t job, uint64_t written_ns);
