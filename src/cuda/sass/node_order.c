#include "cuda/sass/node_order.h"

#include <stdlib.h>

#include "base/set.h"

struct sorter {
    struct set handles;
    struct node_list from, to;
    /* Edges are given as one more than their position, so that 0 ends a list. */
    ARRAY(struct vertex { size_t waits_for, first_edge; }) vertices;
    ARRAY(struct edge { size_t target, next; }) edges;
};

bool node_list_read(CUgraph graph, struct node_list *nodes)
{
    size_t count = 0;

    return !cuda.cuGraphGetNodes(graph, NULL, &count) && array_reset(nodes, count) &&
           (!count || !cuda.cuGraphGetNodes(graph, nodes->items, &nodes->count));
}

/* The first form refuses a graph whose edges have data, as those of dependent launches do. */
static CUresult get_edges(CUgraph graph, CUgraphNode *from, CUgraphNode *to, void *data,
                          size_t *count)
{
    return cuda.cuGraphGetEdges_v2 ? cuda.cuGraphGetEdges_v2(graph, from, to, data, count)
                                   : cuda.cuGraphGetEdges(graph, from, to, count);
}

static bool read_edges(struct sorter *sorter, CUgraph graph)
{
    ARRAY(uint64_t) data = {0};
    size_t count = 0;
    bool good =
        !get_edges(graph, NULL, NULL, NULL, &count) && array_reset(&sorter->from, count) &&
        array_reset(&sorter->to, count) && array_reset(&sorter->edges, count) &&
        array_reset(&data, count) &&
        (!count || !get_edges(graph, sorter->from.items, sorter->to.items, data.items, &count));

    free(data.items);
    return good;
}

static struct span key_of(const CUgraphNode *node)
{
    return span_of(node, sizeof(CUgraphNode));
}

static bool link_vertices(struct sorter *sorter, const struct node_list *nodes)
{
    for (size_t i = 0; i < nodes->count; i++)
        if (set_add(&sorter->handles, key_of(&nodes->items[i])) != (long)i)
            return false;
    for (size_t i = sorter->edges.count; i--;) {
        long from = set_find(&sorter->handles, key_of(&sorter->from.items[i]));
        long to = set_find(&sorter->handles, key_of(&sorter->to.items[i]));

        if (from < 0 || to < 0)
            return false;
        sorter->edges.items[i] = (struct edge){to, sorter->vertices.items[from].first_edge};
        sorter->vertices.items[from].first_edge = i + 1;
        sorter->vertices.items[to].waits_for++;
    }
    return true;
}

/* `sorted` has room for all. It is also the queue of the nodes that wait for no other. */
static void sort(struct sorter *sorter, const struct node_list *nodes, struct node_list *sorted,
                 bool *is_chain)
{
    struct vertex *vertices = sorter->vertices.items;

    *is_chain = true;
    for (size_t i = 0; i < nodes->count; i++)
        if (!vertices[i].waits_for)
            sorted->items[sorted->count++] = nodes->items[i];
    for (size_t done = 0; done < sorted->count; done++) {
        long at = set_find(&sorter->handles, key_of(&sorted->items[done]));

        *is_chain &= sorted->count == done + 1;
        for (size_t i = vertices[at].first_edge; i; i = sorter->edges.items[i - 1].next) {
            size_t target = sorter->edges.items[i - 1].target;

            if (!--vertices[target].waits_for)
                sorted->items[sorted->count++] = nodes->items[target];
        }
    }
}

bool node_list_order(CUgraph graph, struct node_list *nodes, bool *is_chain)
{
    struct node_list sorted = {0};
    struct sorter sorter = {0};
    bool good = array_reserve(&sorted, nodes->count) &&
                array_reset(&sorter.vertices, nodes->count) && read_edges(&sorter, graph) &&
                link_vertices(&sorter, nodes);

    if (good)
        sort(&sorter, nodes, &sorted, is_chain);
    good &= sorted.count == nodes->count;
    free(nodes->items);
    *nodes = sorted;
    set_free(&sorter.handles);
    free(sorter.from.items);
    free(sorter.to.items);
    free(sorter.vertices.items);
    free(sorter.edges.items);
    return good;
}
