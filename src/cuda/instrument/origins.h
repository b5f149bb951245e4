/*
 * What the images that this process compiled or linked were made from. They reach us as bare
 * cubins, and the program gets them unchanged, so no instrumented code can end up in its caches.
 */
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "cuda/instrument/jit_options.h"

/* A zeroed origin is empty. */
struct origin {
    ARRAY(struct input {
        int type; /* A CUjitInputType. */
        struct buffer bytes;
        struct buffer ptxas_options;
        struct jit_options options; /* Of cuLinkAddData(). */
    })
    inputs;
    struct jit_options options;        /* Of cuLinkCreate(). */
    struct buffer source_name, source; /* Of a program that was compiled from a string. */
    bool incomplete;                   /* Memory ran out, or an input could not be read. */
};

/* `options` may be NULL. */
void origin_add_input(struct origin *origin, int type, struct span bytes, struct span ptxas_options,
                      const struct jit_options *options);
void origin_copy_input(struct origin *origin, const struct input *input);
void origin_free(struct origin *origin);

/* Keeps a copy. Past a limit on their total size, those that were used longest ago are forgotten.
 */
void origins_remember(struct span image, const struct origin *origin);
/* Copies what is known of an image into the empty `found`. False if nothing is. */
bool origins_find(struct span image, struct origin *found);

/* Work in progress, by the handle of its compilation or link. It stays until it is dropped. */
struct origin *origins_pending(const void *handle);
bool origins_is_pending(const void *handle);
void origins_drop_pending(const void *handle);

/* The name is then taken by this hash. False if another has it. */
bool origins_claim_name(struct span name, uint64_t hash);
