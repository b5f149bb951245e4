/*
 * The program's executable graphs. It must not use one from two threads at once, so only the list
 * of them has a lock.
 */
#pragma once

#include "cuda/sass/graph_kernels.h"
#include "cuda/sass/notices.h"
#include "cuda/sass/sequence.h"

struct executable {
    CUgraphExec handle;
    CUcontext home;    /* That of its kernels, which may be a green one; else the current one. */
    CUcontext context; /* The same as CUPTI knows it. */
    bool is_for_device;
    struct graph_kernels kernels; /* With those that a change of one node has replaced. */
    struct sequence *sequence;    /* NULL if it cannot be run node by node. */
    CUevent done;                 /* With a sequence: recorded after each launch. */
};

/* Takes over `kernels`. */
void executables_add(const struct notice *instantiation, struct graph_kernels *kernels);

/* NULL if it is unknown. */
struct executable *executables_find(CUgraphExec handle);

/* Takes the notices of changes to one, and of its end. */
void executables_follow(const struct notice *notice);

/* From now on it is only launched whole. This waits for its launches so far. */
void executables_drop_sequence(struct executable *executable);

void executables_forget(CUcontext ended);

/* Adds the kernels of all graphs that kernels may launch. */
void executables_list_for_device(struct graph_kernels *kernels);
