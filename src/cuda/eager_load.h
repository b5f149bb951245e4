/*
 * Getting images ready for --interval and --rescue before their kernels run. Without either, these
 * do nothing.
 *
 * The driver puts a library into a context at its first use there, and waits for running kernels
 * to do so. A snapshot must not cause that, so it reads only what has been loaded here.
 */
#pragma once

#include <stdbool.h>

#include "cuda/signatures.h"

bool eager_load_is_on(void);

/* Call it when an image or a context has appeared. */
void eager_load_all(void);

/* Call it when a context has ended: the runtime may start it again without a call that we see. */
void eager_load_note_context_end(void);

/*
 * A launch may be the first sign of a context. The first gives that if it is new to this thread,
 * for the second, which gives `result` back.
 */
CUcontext eager_load_before_launch(void);
CUresult eager_load_after_launch(CUcontext new, CUresult result);

CUDA_HANDLER(launch);
CUDA_HANDLER(launch_cooperative);
CUDA_HANDLER(launch_configured);
