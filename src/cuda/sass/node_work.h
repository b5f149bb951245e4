/* What one node of a graph does, and doing that in a stream instead. */
#pragma once

#include <stdbool.h>

#include "cuda/driver.h"

struct node_work {
    CUgraphNodeType type;
    union {
        CUDA_KERNEL_NODE_PARAMS kernel; /* Its arguments belong to the node. */
        CUDA_MEMCPY3D copy;
        CUDA_MEMSET_NODE_PARAMS fill;
        CUDA_HOST_NODE_PARAMS host;
        CUevent event;
        CUgraph child;
    };
    /* The attributes of a kernel that can change its results. */
    CUlaunchAttributeValue cluster, cooperative;
};

/* CUDA_ERROR_NOT_SUPPORTED, with the type set, if no stream can do what the node does. */
CUresult node_work_read(CUgraphNode node, struct node_work *work);

/* Of a kernel's work. NULL if it is not known in the current context. */
CUfunction node_work_function(const struct node_work *work);

/* False if the program has since lowered a kernel's limit on shared memory, which binds no graph.
 */
bool node_work_fits(const struct node_work *work);

/* Of any but a child graph. */
CUresult node_work_enqueue(const struct node_work *work, CUstream stream);
