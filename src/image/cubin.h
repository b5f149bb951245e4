/* What only NVIDIA's ELF images hold. */
#pragma once

#include "base/fault.h"
#include "base/span.h"

/* Visits each function with the number of registers that a thread of it needs. */
int cubin_each_register_count(struct span cubin,
                              int (*visit)(const char *function, unsigned registers, void *context),
                              void *context, struct fault *fault);
