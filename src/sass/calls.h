/* What a cubin's relocations and symbols tell of its calls and launches. */
#pragma once

#include "sass/code.h"

/* A zeroed one is empty. */
struct sass_calls {
    /* Those that call, if there are several and any function is compiled apart, as by -rdc or -G.
     */
    struct set sharing_kernels;
    /* These are in the cubin, or NULL. */
    const char *child;          /* A kernel that other device code launches. */
    const char *graph_function; /* One of the driver's, by which device code controls a graph. */
};

int sass_calls_find(struct sass_calls *calls, const struct sass_code *code);
void sass_calls_free(struct sass_calls *calls);
