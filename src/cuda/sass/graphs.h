/*
 * The nodes of a graph that CUPTI mishandles. It patches a graph's kernels when the graph is
 * launched, and then runs them without the cluster size that their launch gave.
 */
#pragma once

#include <stdbool.h>

#include "cuda/driver.h"

struct graph_traits {
    bool has_conditional; /* CUPTI does not patch the kernels in its body. */
    bool has_clusters;    /* Or the graph could not be read. */
};

/* Child graphs count too. */
struct graph_traits graph_traits_of(CUgraph graph);
