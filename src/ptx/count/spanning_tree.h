/*
 * Counting few arcs, and deriving the others. What flows into a point flows out of it, so the arcs
 * of a spanning tree follow from the rest (Knuth and Stevenson, 1973). Only some arcs are wanted
 * here, which adds a step before: a cycle of unwanted arcs can carry any flow without changing a
 * wanted count, so it is shrunk to a point. The arcs left are exactly those that the wanted ones
 * determine, and the tree takes those of them that would cost most to count.
 */
#pragma once

#include "ptx/count/probe.h"

/*
 * Adds the cheapest smallest set of probes from which every wanted count follows, and sets the
 * terms. `whole_grid`: every thread of a launch enters the kernel.
 */
int spanning_tree_place_probes(struct probes *probes, const struct flow *flow, bool whole_grid,
                               struct plan *plan);
