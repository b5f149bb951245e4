/*
 * Running a graph node by node, so that CUPTI sees only plain launches. While it counts, CUPTI gets
 * graphs wrong without an error: it leaves out or reorders nodes around fills and copies, drops the
 * sizes of clusters, and misses every graph after an upload.
 */
#pragma once

#include "cuda/signatures.h"

/* Has `whole` launch a graph that cannot be run so, or need not be. `stream` is not NULL. */
CUresult replay_graph(cuda_launch_graph_function whole, CUgraphExec handle, CUstream stream);
