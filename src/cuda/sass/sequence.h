/*
 * A copy of a graph, with its nodes in an order that one stream can run. The driver cannot tell
 * what an executable graph holds, so each change to that is made here too.
 */
#pragma once

#include "cuda/sass/node_work.h"

struct sequence;

/* NULL if a stream cannot do what the graph does, or without memory. */
struct sequence *sequence_new(CUgraph graph);

/*
 * The graph's user objects may end here, and in the two changes that take a graph, so none of its
 * work may be pending.
 */
void sequence_free(struct sequence *sequence);
/* As that, but leaves the copy to the driver: its context has ended. */
void sequence_abandon(struct sequence *sequence);

/* `node` is one of the first graph. After false, the sequence no longer does what the graph does.
 */
bool sequence_update(struct sequence *sequence, CUgraph graph);
bool sequence_set_work(struct sequence *sequence, CUgraphNode node, const struct node_work *work);
bool sequence_set_enabled(struct sequence *sequence, CUgraphNode node, bool is_enabled);

/* Whether a stream would now take all its work. */
bool sequence_fits(const struct sequence *sequence);

/* Counts the nodes that it has put in the stream in `enqueued`, also if it then fails. */
CUresult sequence_enqueue(const struct sequence *sequence, CUstream stream, size_t *enqueued);
