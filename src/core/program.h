/* Facts about the program that we are loaded into. None of these waits for a dlopen() to end. */
#pragma once

#include <stdint.h>

/* Differs from one build of the executable to the next. */
uint64_t program_signature(void);

/* The path of the executable or library that is mapped at `address`, or NULL. */
const char *program_file_at(const void *address);
