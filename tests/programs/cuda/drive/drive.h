/*
 * A driver-API program whose arguments are its steps, so that a scenario is one line:
 *
 *     drive init create repeat=3 [ module=work.fatbin launch unload ] exit=7
 *
 * A step that fails ends the program with status 99, unless "try" stands before it.
 */
#pragma once

#include <cuda.h>
#include <stdbool.h>

#define MAX_SLOTS 8

/* Each thread has a copy. Contexts and images are kept in numbered slots. */
struct state {
    CUcontext contexts[MAX_SLOTS], context;
    struct image {
        CUmodule module;
        CUlibrary library;
    } images[MAX_SLOTS];
    int image;
    CUstream stream;
    CUgraph graph;
    struct CUgreenCtx_st *green;
    CUjit_option jit_option; /* For module_ex, if it has a value. */
    void *jit_value;
};

struct step {
    const char *name;
    /* `value` follows the '=', or is empty. Returns a CUresult or an errno. */
    int (*run)(struct state *state, const char *value);
};

#define STEP(name)                                                                                 \
    static int step_##name(__attribute__((unused)) struct state *state,                            \
                           __attribute__((unused)) const char *value)
#define ENTRY(name) {#name, step_##name}

/* Each ends with an empty step. */
extern const struct step cuda_steps[], process_steps[];

int number(const char *value);
/* Prints at once, since some steps end the process without flushing. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* For a new thread. */
void adopt_context(const struct state *state);
