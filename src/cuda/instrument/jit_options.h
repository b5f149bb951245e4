/* The options that a program gives the driver's compiler, as far as they shape the code. */
#pragma once

#include "cuda/driver.h"

/* More than there are kinds of option, with room for our own logs. */
#define JIT_MOST_OPTIONS 48

/* A zeroed one is empty. */
struct jit_options {
    unsigned count;
    CUjit_option names[JIT_MOST_OPTIONS];
    void *values[JIT_MOST_OPTIONS];
    /* One option that cannot be repeated later, or 0: it points to memory, or is not known. */
    int unrepeatable;
};

enum jit_choice {
    JIT_CODE = 1,    /* Options that shape the code. */
    JIT_REPORTS = 2, /* Logs and timings. */
};

/* Adds those of the program's options that are of the chosen kinds. */
void jit_options_take(struct jit_options *options, unsigned choice, unsigned count,
                      const CUjit_option *names, void *const *values);

/* Sets one, in place of an earlier value. */
void jit_options_set(struct jit_options *options, CUjit_option name, void *value);

/* Gives the program what the driver has written to the values of its options. */
void jit_options_give_back(const struct jit_options *options, unsigned count,
                           const CUjit_option *names, void **values);
