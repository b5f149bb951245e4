/* Graph captures. Waiting for a context's kernels would invalidate any capture in it. */
#pragma once

#include <stdbool.h>

#include "cuda/signatures.h"

bool capture_is_open(void);

/* Keeps captures from beginning until capture_allow(). False, with nothing to undo, if one is open.
 */
bool capture_prevent(void);
void capture_allow(void);

CUDA_HANDLER(capture_begin);
CUDA_HANDLER(capture_begin_graph);
CUDA_HANDLER(capture_end);
