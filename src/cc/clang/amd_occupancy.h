/*
 * Keeping an AMD kernel's occupancy, as ptx/fit.h does on NVIDIA. LLVM itself allocates the
 * registers there, so it is enough to ask it for as many waves as the plain build has.
 */
#pragma once

#include "cc/clang/llvm.h"

/* Appends the assembly of a compiler job that has no profile flags, or nothing if it gives none. */
void amd_occupancy_measure(struct build *build, const struct command *plain,
                           struct buffer *assembly);

void amd_occupancy_keep(LLVMModuleRef module, const struct buffer *assembly);
