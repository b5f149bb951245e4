/* The back ends that this process has used. The core names no vendor, and reaches them only so. */
#pragma once

#include "core/state.h"

struct backend {
    /*
     * Reads every loaded image with instance_read(). If `wait`, lets running kernels finish first,
     * until state_wait_deadline(). Called at exit, and for snapshots, dumps and resets.
     */
    void (*collect)(bool wait);
    bool shares_counts;   /* With instance_share(). If not, --rescue catches signals for it. */
    struct backend *next; /* The core's. */
};

/* False if it had been added before. */
bool backend_add(struct state *state, struct backend *backend);

void backend_collect_all(struct state *state, bool wait);
