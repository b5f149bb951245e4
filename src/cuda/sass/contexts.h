/*
 * Switching counting on and off in each context, and taking its counts.
 *
 * Taking counts, switching off, and the patch at a kernel's first launch all wait for the context's
 * kernels with no deadline, and invalidate its captures. So counting is off while a capture is
 * open; and counts are taken only after launches were held back and the context was seen to be
 * idle.
 */
#pragma once

#include "cuda/registry.h"

struct counted_context;

/* What a launch asks of its context. */
struct launch_needs {
    bool is_wanted;  /* Else counting is switched off if that can be done, to save time. */
    bool is_refused; /* Counting must be off. */
    uint32_t sharer; /* As in struct hazard. */
};

enum launch_outcome {
    LAUNCH_COUNTED,
    LAUNCH_BESIDE_CAPTURE,
    LAUNCH_NOT_COUNTED, /* As its needs said, or since CUPTI has failed. */
};

/* The first gives NULL for one that is unknown; the second, after a message, without memory. */
struct counted_context *contexts_find(CUcontext handle);
struct counted_context *contexts_find_or_add(CUcontext handle);

void contexts_note_created(CUcontext handle);
void contexts_note_ending(CUcontext handle);

/* Whether CUPTI has refused to count in it, which has been reported. */
bool contexts_has_failed(const struct counted_context *context);

/* One thread at a time is between these, so that the nodes of two graphs never mix in a stream. */
void contexts_begin_graph(struct counted_context *context);
void contexts_end_graph(struct counted_context *context);

/* Counting stays as this leaves it until contexts_end_launch(). */
enum launch_outcome contexts_begin_launch(struct counted_context *context,
                                          struct launch_needs needs);
/* A kernel ran while counting was on. `expects_counts`: it is a loss if CUPTI has none for it. */
void contexts_note_kernel(struct counted_context *context, const char *name, bool expects_counts);
void contexts_end_launch(struct counted_context *context);

/* Call it once a capture is listed, and before it begins. NULL stands for all contexts. */
void contexts_pause(const struct context *owner);

/* Adds a context's new counts to the totals. False if kernels were running at the deadline. */
bool contexts_collect(CUcontext handle, uint64_t deadline);
