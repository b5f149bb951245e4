/* Function names as people read them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define OPENMP_KERNEL_PREFIX "__omp_offloading_"

/* Skips the "FILE:" or "FILE;" that LLVM puts before the profile name of a static function. */
const char *name_without_file(const char *name);

/* The C++ name of a symbol, or else a copy of it. The caller frees it. */
char *demangle(const char *symbol);

/*
 * The same for a table: short, and without what a compiler added. `line` is where the function
 * starts, or 0. The parts that were outlined from one OpenMP target region get one name.
 */
char *readable_name(const char *symbol, uint32_t line);

/* Whether it is only an identifier and its scopes, as those of gpuprof-cc nvcc are. */
bool name_has_no_types(const char *symbol);

/* Whether the compiler made the function of an OpenMP directive's statement. */
bool name_is_outlined(const char *symbol);
/* Whether it is a part of a kernel, or gpuprof-cc's record of a whole one. */
bool name_is_target_region(const char *symbol);

/* llvm-cov's demangler: a name on each line of standard input, and of standard output. */
void demangle_lines(void);
