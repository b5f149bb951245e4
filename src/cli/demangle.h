#pragma once

/* Skips the "FILE:" or "FILE;" that LLVM puts before the profile name of a static function. */
const char *name_without_file(const char *name);

/* The C++ name of a symbol, or else a copy of it. The caller frees it. */
char *demangle(const char *symbol);
