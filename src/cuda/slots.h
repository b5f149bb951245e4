/*
 * Counts in memory that outlives the process, for --rescue (profile/rescue.h). A unit has one slot
 * on each device, which every context and every later load of it shares, and which is never freed.
 */
#pragma once

#include "cuda/visit.h"

/*
 * Has the kernels of the visited module count in slots from now on. What they have counted so far
 * stays where it is, and is read as usual. One thread at a time.
 */
int slots_adopt(struct visit *visit, struct fault *fault);

bool slots_exist(CUdevice device);
/* Reads those of the visited device. False if any could not be read. */
bool slots_read(struct visit *visit);
