/*
 * What the images that this process compiled or linked were made from. They reach us as bare
 * cubins, and the program gets them unchanged, so no instrumented code can end up in its caches.
 */
#pragma once

#include "base/array.h"
#include "base/buffer.h"

/* A zeroed origin is empty. */
struct origin {
    ARRAY(struct input {
        int type; /* A CUjitInputType. */
        struct buffer bytes;
    })
    inputs;
    struct buffer source_name, source; /* Of a program that was compiled from a string. */
    bool incomplete;                   /* Memory ran out, or an input could not be read. */
};

void origin_add_input(struct origin *origin, int type, struct span bytes);
void origin_free(struct origin *origin);

/* Keeps a copy for good. */
void origins_remember(struct span image, const struct origin *origin);
/* NULL if unknown. */
const struct origin *origins_find(struct span image);

/* Work in progress, by the handle of its compilation or link. It stays until it is dropped. */
struct origin *origins_pending(const void *handle);
void origins_drop_pending(const void *handle);

/* The name is then taken by this hash. False if another has it. */
bool origins_claim_name(struct span name, uint64_t hash);
