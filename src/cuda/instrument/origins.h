/*
 * What the images that this process compiled or linked were made from. They reach us as bare
 * cubins, and the program gets them unchanged, so no instrumented code can end up in its caches.
 */
#pragma once

#include "cuda/instrument/origin.h"

/* Keeps a copy. Past a limit on their total size, those used longest ago are forgotten. */
void origins_remember(struct span image, const struct origin *origin);
/* Also keeps an origin of one PTX input for later runs, if there is a folder for that. */
void origins_store(struct span image, const struct origin *origin);
/* Copies what is known of an image into the empty `found`. False if nothing is. */
bool origins_find(struct span image, struct origin *found);

/* Work in progress, by the handle of its compilation or link. It stays until it is dropped. */
struct origin *origins_pending(const void *handle);
bool origins_is_pending(const void *handle);
void origins_drop_pending(const void *handle);

/* The name is then taken by this hash. False if another has it. It suits struct record_options. */
bool origins_claim_name(struct span name, uint64_t hash, void *unused);
