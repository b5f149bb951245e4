/*
 * A statement inside a directive has no counter of clang's, and increments the function's entry
 * counter in its place. So does each round of a directive's loop. An outlined function that is one
 * loop increments that loop's counter on entry.
 */
#pragma once

#include "cc/clang/llvm.h"

/*
 * Removes or redirects those increments. Records keep their names, hashes and sizes, and so go on
 * matching in a build that uses the profile. Blocks must have their names.
 */
void omp_strays_remove(LLVMModuleRef module);
