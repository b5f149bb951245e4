/* Counting the targets of indirect calls (profile/call_targets.h), in place of LLVM's runtime. */
#pragma once

#include "cc/clang/packer.h"

/*
 * Gives each site a record, after those of the functions, and the increments of its counters. Its
 * candidates are the functions of its type whose address this module takes.
 */
int pack_targets(struct packer *packer);
