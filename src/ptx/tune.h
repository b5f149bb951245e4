/* Making the counters of gpuprof-cc's units fast. Text in, text out. */
#pragma once

#include "base/buffer.h"
#include "base/fault.h"
#include "devlib/layout.h"
#include "ptx/options.h"

/*
 * The two statements by which compiled code reaches a unit's counts. They are plain PTX, so a
 * module that is never tuned counts exactly, if slowly. After the id come a byte offset and the
 * step; the other has the destination before it.
 */
#define PTX_INCREMENT_FORMAT "red.global.add.u64 [" GPUPROF_COUNTS_PREFIX "%s+%llu], %s;"
#define PTX_ADDRESS_FORMAT "mov.u64 %s, " GPUPROF_COUNTS_PREFIX "%s;"

/* Appends to `out` the module with every unit tuned. */
int ptx_tune(struct span text, const struct ptx_options *options, struct buffer *out,
             struct fault *fault);
