/*
 * Clang's front end miscounts OpenMP constructs. A loop directive never increments its loop's
 * counter, and increments the function's entry counter in its place. A region that is a single loop
 * increments the loop's counter on entry. llvm-cov then shows an `else` in such a loop as run 2^64
 * times.
 */
#pragma once

#include "cc/clang/llvm.h"

/*
 * Corrects the increments and the coverage mappings of a module that no pass has run on, and whose
 * blocks have their names. 0 or a negative errno.
 */
int loop_counters_fix(LLVMModuleRef module);
