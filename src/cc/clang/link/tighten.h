/* The steps by which IR is brought to need no more than the plain build. */
#pragma once

#include "cc/clang/link/misfits.h"
#include "cc/clang/link/program.h"

/*
 * Takes the mildest step that is left for the program's misfits: a limit on registers; no counters
 * in the function; none in its callees; the twin of its module; the twins of all.
 * Returns 1 if there was a step, 0 if not, or a negative errno.
 */
int tighten(struct program *program, const struct misfits *misfits, struct fault *fault);
