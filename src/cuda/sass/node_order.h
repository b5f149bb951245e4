/* The nodes of a graph, and an order of them in which each comes after those that it depends on. */
#pragma once

#include "base/array.h"
#include "cuda/driver.h"

/* A zeroed one is empty. The caller frees its items, also after a failure. */
struct node_list {
    CUgraphNode *items;
    size_t count, capacity;
};

bool node_list_read(CUgraph graph, struct node_list *nodes);

/* Sorts all the nodes of the graph. `is_chain`: no other order is possible. */
bool node_list_order(CUgraph graph, struct node_list *nodes, bool *is_chain);
