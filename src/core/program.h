/* Facts about the program that we are loaded into. */
#pragma once

#include <stdint.h>

/* Differs from one build of the executable to the next. */
uint64_t program_signature(void);

/* The path of the executable or library that is mapped at `address`, or NULL. Unlike
 * dladdr(), it does not wait for a dlopen() to end. */
const char *program_file_at(const void *address);

/* A new handle of the library at `address`, or NULL. */
void *program_open_library_at(const void *address);

/* Looks a symbol up in the library at `address` and those it needs, which may all be RTLD_LOCAL. */
void *program_find_near(const void *address, const char *name);
