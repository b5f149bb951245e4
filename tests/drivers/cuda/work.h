/* What stream.c and work.c share. */
#pragma once

#include "tests/drivers/cuda/driver.h"

/* One launch, with a copy of its arguments. */
struct launch {
    const struct sim_function *kernel;
    struct sim_launch shape;
    struct buffer arguments;
};

/* A queue is a stream as work knows it, which may outlive the stream's handle. */
struct queue {
    CUcontext context;
    uint64_t id;
    bool non_blocking;
};

enum {
    QUEUE_LEGACY,
    QUEUE_ALL, /* Follows all the work of its context. */
    QUEUE_FIRST_CREATED,
};

/* Queues a copy of the launch. It runs on a thread of its own. */
void work_submit(struct queue queue, const struct launch *launch);

/* As that, and tells the tool. With the driver's lock, as are the next two. */
void work_run(struct queue queue, const struct launch *launch, bool in_graph);
/* NULL if its module has been unloaded. */
CUfunction work_function(const struct launch *launch);
/* Fails, and invalidates the capture, where that rules out work in the stream. */
CUresult work_find_queue(CUstream stream, struct queue *queue);

/* Work is numbered as it is submitted: this is the number of the next. */
uint64_t work_next_ticket(void);

/* Whether work before `ticket` that the queue must follow is unfinished. */
bool work_pending(struct queue queue, uint64_t ticket);
void work_finish(struct queue queue, uint64_t ticket);
