/* What the program does, as CUPTI's callbacks tell of it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/span.h"
#include "cuda/sass/node_work.h"

enum {
    NOTICE_DOMAIN_DRIVER = 1,
    NOTICE_DOMAIN_RESOURCE = 3,
};

enum notice_event {
    NOTICE_CONTEXT_CREATED,
    NOTICE_CONTEXT_ENDING,
    NOTICE_MODULE_LOADED,        /* `cubin` */
    NOTICE_LAUNCH_BEGINS,        /* `stream`, and `kernel` or `executable` */
    NOTICE_LAUNCH_ENDED,         /* `failed` */
    NOTICE_INSTANTIATION_BEGINS, /* `graph` */
    NOTICE_INSTANTIATION_ENDED,  /* `failed`, or `graph`, `executable` and `is_for_device` */

    /* These are of `node`. */
    NOTICE_CONDITIONAL_ADDED, /* `bodies` */
    NOTICE_NODE_ENDING,

    /* These are of `executable`. */
    NOTICE_GRAPH_CHANGED, /* `node` now does `work`; without one, all is as in `work.child` */
    NOTICE_NODE_SWITCHED, /* `node`, `is_enabled` */
    NOTICE_GRAPH_ENDING,
};

struct notice {
    enum notice_event event;
    CUcontext context;
    struct span cubin;
    CUstream stream;
    const char *kernel;
    bool failed;

    CUgraphExec executable;
    CUgraph graph;
    CUgraphNode node;
    struct node_work work; /* Without the attributes of a kernel. */
    bool is_enabled;
    const CUgraph *bodies;
    size_t body_count;
    bool is_for_device; /* Kernels may launch it. */
};

/* CUPTI's numbers for the driver calls that give notices, and then 0. */
uint32_t notice_call_at(size_t position);

/* Takes the arguments of a callback. False if it tells of nothing that matters. */
bool notice_decode(uint32_t domain, uint32_t id, const void *data, struct notice *notice);
