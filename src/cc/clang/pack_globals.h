/* Replacing LLVM's profile globals with the unit's, once no code uses them. */
#pragma once

#include "cc/clang/packer.h"

int pack_globals(struct packer *packer, struct fault *fault);
