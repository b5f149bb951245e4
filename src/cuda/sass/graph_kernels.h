/* Which kernels a graph may run, and what in it keeps them from being counted. */
#pragma once

#include "base/set.h"
#include "cuda/sass/node_work.h"

/* A zeroed one is empty. */
struct graph_kernels {
    struct set names;
    bool has_unknown;          /* Some kernels are not among those. */
    ARRAY(CUcontext) contexts; /* Theirs, as far as the driver tells. */
    bool has_conditional, has_memory_nodes;
};

/* Both add to `kernels`. */
void graph_kernels_read(struct graph_kernels *kernels, CUgraph graph);
void graph_kernels_add_work(struct graph_kernels *kernels, const struct node_work *work);

void graph_kernels_free(struct graph_kernels *kernels);

/* The driver gives the bodies of a conditional node only as it makes it. With none, the node ends.
 */
void graph_kernels_note_bodies(CUgraphNode node, const CUgraph *bodies, size_t count);
