/* Clang's containers: offload bundles, which HIP uses, and offload binaries, which OpenMP uses. */
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "image/image.h"

struct offload_entry {
    char triple[64], architecture[64];
    struct span bytes;
};

/* A zeroed one is empty. Entries point into the container, or into `storage`. */
struct offload {
    ARRAY(struct offload_entry) entries;
    struct buffer storage;
};

bool offload_matches(struct span bytes);

/*
 * Lists the device images of the container that starts `bytes` in the empty `offload`, and steps
 * past it.
 */
int offload_read(struct span *bytes, struct offload *offload, struct fault *fault);
void offload_free(struct offload *offload);

/* In an object file, each entry of a bundle is a section. False if this is none, or the host's. */
bool offload_in_section(const char *name, struct span bytes, struct offload_entry *entry);

/* `image` points into `entry`. */
void offload_describe(const struct offload_entry *entry, struct image *image);
