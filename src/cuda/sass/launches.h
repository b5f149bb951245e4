/*
 * Deciding for each launch whether it is counted, and marking the kernels of one that is not.
 * Counting is off while the driver launches a graph whole (see replay.h), and while it instantiates
 * one, which it would otherwise build differently.
 */
#pragma once

#include "cuda/sass/notices.h"

void launches_begin(const struct notice *notice);
/* Of the call that this thread began. */
void launches_end(const struct notice *notice);
