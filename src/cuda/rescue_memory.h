/*
 * Counts in memory that outlives the process, for --rescue (profile/rescue.h). A unit has one area
 * on each device, which every context and every later load of it shares, and which is never freed.
 */
#pragma once

#include "cuda/context_scope.h"

/*
 * Has the kernels of the scope's module count in areas from now on. What they have counted so far
 * stays where it is, and is read as usual. One thread at a time.
 */
int rescue_memory_adopt(struct context_scope *scope, struct fault *fault);

bool rescue_memory_exists(CUdevice device);
/* Reads those of the scope's device. False if any could not be read. */
bool rescue_memory_read(struct context_scope *scope);
