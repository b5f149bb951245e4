/* How the stand-in driver tells the stand-in for CUPTI what the program does. */
#pragma once

#include "tests/drivers/cuda/driver.h"

struct tool_event {
    enum {
        TOOL_CONTEXT_CREATED,
        TOOL_CONTEXT_ENDING,
        TOOL_MODULE_LOADED,
        TOOL_MODULE_UNLOADED,
        TOOL_INSTANTIATION_BEGINS,
        TOOL_INSTANTIATION_ENDED,
        TOOL_LAUNCH_BEGINS,
        TOOL_LAUNCH_ENDED,
        TOOL_KERNEL_RUNS,
    } kind;
    CUcontext context;
    const void *module;
    struct span cubin;
    const char *kernel; /* NULL for the launch of a graph. */
    const struct sim_launch *shape;
    bool in_graph;
    CUstream stream;
    CUgraph graph;
    unsigned long long graph_flags;
};

__attribute__((visibility("default"))) void standin_attach_tool(void (*listen)(struct tool_event));

/* With the driver's lock, which is let go meanwhile so that the tool can call the driver. */
void tool_notify(struct tool_event event);
