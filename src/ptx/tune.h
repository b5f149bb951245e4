/* Making the counters of gpuprof-cc's units fast. Text in, text out. */
#pragma once

#include "base/buffer.h"
#include "base/fault.h"
#include "devlib/layout.h"
#include "ptx/options.h"

/*
 * The two statements by which compiled code reaches a unit's counts. They are plain PTX, so a
 * module that is never tuned counts exactly, if slowly. An increment has a guard (or ""), the
 * unit's id, a byte offset and a constant step; the other has a destination and the id.
 */
#define PTX_INCREMENT_FORMAT "%sred.global.add.u64 [" GPUPROF_COUNTS_PREFIX "%s+%llu], %llu;"
#define PTX_ADDRESS_FORMAT "mov.u64 %s, " GPUPROF_COUNTS_PREFIX "%s;"

/*
 * Appends to `out` the module with every unit tuned. The counters that a function of COUNT_NOTHING
 * increments are appended to `unwanted`, which may be NULL, as 32-bit numbers: the caller must
 * compile again without them.
 */
int ptx_tune(struct span text, const struct ptx_options *options, struct buffer *out,
             struct buffer *unwanted, struct fault *fault);
