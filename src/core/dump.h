/* Collecting while the program runs: snapshots, and the calls of gpuprof.h. */
#pragma once

#include "core/state.h"

/* Reads every back end without waiting for kernels, and writes. */
void dump_snapshot(void);

/* For core/ending.h: waits only briefly for kernels. False if nothing could be written. */
bool dump_in_a_hurry(void);

/* gpuprof_reset() and gpuprof_dump(). False, after a message, if the profile was not written. */
bool dump_reset(void);
bool dump_save(void);

/* Discards what is counted between a change of 1 and one of -1. Pauses may overlap. */
void dump_pause(int change);
