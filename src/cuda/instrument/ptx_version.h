/* PTX from a toolkit that is newer than the driver. */
#pragma once

#include "cuda/instrument/origin.h"

/* Versions of PTX, as 86 for 8.6. Zero if nothing was lowered. */
struct lowering {
    unsigned from, to;
};

/*
 * Gives the PTX inputs the newest version that the driver knows, if theirs is newer. That is sound,
 * since the compiler refuses any instruction or directive that the stated version lacks.
 */
struct lowering ptx_version_lower(struct origin *origin);

/* Adds to the compiler's refusal that the driver's age is the likely cause. */
void ptx_version_explain(struct lowering lowering, struct fault *fault);
