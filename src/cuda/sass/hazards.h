/*
 * Kernels that CUPTI mishandles, known by name. It patches a kernel at its first launch, with all
 * the functions that this calls. A function that is so patched a second time, for another kernel,
 * makes that kernel fault, and so does a call of cudaGraphSetConditional. A kernel that only the
 * device launches is never patched.
 */
#pragma once

#include "sass/code.h"

#define HAZARD_ADVICE "if the program has PTX, use --instrument"

struct hazard {
    uint32_t sharer; /* Not 0 if it may share functions, and then different for each kernel. */
    bool is_refused; /* Its cubin launches kernels or controls graphs: it is not to be counted. */
};

/* Sets `is_refused` for the whole cubin, which it then reports. */
int hazards_add_cubin(const struct sass_code *code, bool *is_refused);

/* Whether one of these kernels is refused; with `and_unknown`, whether any at all is. */
bool hazards_refuse_any(const struct set *names, bool and_unknown);

/* `kernel` may be NULL. */
struct hazard hazard_of(const char *kernel);
