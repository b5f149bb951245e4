/* Collecting while the program runs: snapshots, and the calls of gpuprof.h. */
#pragma once

#include "core/state.h"

/* Reads every back end without waiting for kernels, and writes. */
void dump_snapshot(void);

/* The last saves of core/ending.h, which wait only briefly for kernels. An exec may yet fail. */
void dump_before_end(void);
void dump_before_exec(void);

/* gpuprof_reset() and gpuprof_dump(). False, after a message, if the profile was not written. */
bool dump_reset(void);
bool dump_save(void);
