/* Graphs, which come only from captures. */
#pragma once

#include "tests/drivers/cuda/work.h"

/* Also serves as the executable graph. Each node depends on the one before. */
struct CUgraph_st {
    struct handle handle;
    ARRAY(struct CUgraphNode_st {
        struct launch launch;
        void *arguments[16];
        size_t position;
    })
    nodes;
};

CUgraph graph_new(void *owner);
/* Adds a copy. */
void graph_add(CUgraph graph, const struct launch *launch);
