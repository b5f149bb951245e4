/*
 * Triton runs ptxas itself, and the copy of the PTX in its cubins lacks the line information. Its
 * cache has the real one, as <hash>/<kernel>.ptx beside <kernel>.cubin.
 */
#pragma once

#include "cuda/instrument/origins.h"

/* Adds the PTX of `cubin` to the empty `found`, if the cache has it. `path` may be NULL. */
void triton_find_ptx(struct span cubin, const char *path, struct origin *found);
