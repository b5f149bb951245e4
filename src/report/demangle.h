/* Function names as people read them. */
#pragma once

/* Skips the "FILE:" or "FILE;" that LLVM puts before the profile name of a static function. */
const char *name_without_file(const char *name);

/* The C++ name of a symbol, or else a copy of it. The caller frees it. */
char *demangle(const char *symbol);

/* llvm-cov's demangler: a name on each line of standard input, and of standard output. */
void demangle_lines(void);
