/* Graph captures. Waiting for a context's kernels would invalidate any capture in it. */
#pragma once

#include "cuda/registry.h"
#include "cuda/signatures.h"

/* In that context; NULL means in any. */
bool capture_is_open(const struct context *context);

/* Whether work in the stream would be captured, or fail for a capture, so that none runs. */
bool capture_takes(CUstream stream);

/* Whether this thread began one that is open. */
bool capture_is_of_this_thread(void);

/*
 * Keeps captures from beginning in a pinned context until capture_allow(). False, with nothing to
 * undo, if one is open.
 */
bool capture_prevent(struct context *context);
void capture_allow(struct context *context);

/* Has one function called just before each capture begins. Its context is NULL if unknown. */
void capture_watch(void (*watch)(const struct context *context));

/* The context has ended, and its captures with it. */
void capture_forget(const struct context *context);

CUDA_HANDLER(capture_begin);
CUDA_HANDLER(capture_begin_graph);
CUDA_HANDLER(capture_begin_cig);
CUDA_HANDLER(capture_end);
CUDA_HANDLER(capture_end_cig);
CUDA_HANDLER(stream_destroy);
