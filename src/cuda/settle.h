/*
 * Getting images ready for --interval and --rescue before their kernels run. Without either, these
 * do nothing.
 *
 * The driver puts a library into a context at its first use there, and waits for running kernels
 * to do so. A snapshot must not cause that, so it reads only what has been settled.
 */
#pragma once

#include <stdbool.h>

bool cuda_settles(void);

/* Call it when an image or a context has appeared. */
void cuda_settle(void);

/* Call it when a context has ended: the runtime may start it again without a call that we see. */
void cuda_unsettle(void);
