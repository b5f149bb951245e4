/* The sizes of stack frames, from DWARF's call frame information as ptxas writes it. */
#pragma once

#include "base/span.h"

/*
 * The largest frame of the function whose start address is at `offset` of the section. 0 if no
 * 64-bit frame description has its start address there.
 */
unsigned debug_frame_size(struct span section, uint64_t offset);
