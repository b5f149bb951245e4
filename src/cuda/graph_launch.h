/* The launch of a graph, which --interval, --rescue and --sass look at. */
#pragma once

#include <stdbool.h>

#include "cuda/signatures.h"

bool graph_launch_matters(void);

CUDA_HANDLER(launch_graph);
CUDA_HANDLER(launch_graph_per_thread);
