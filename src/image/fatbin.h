/* NVIDIA's fat binaries: cubins and PTX for several architectures, each perhaps compressed. */
#pragma once

#include "base/buffer.h"
#include "image/image.h"

struct fatbin {
    struct span rest;
    bool unchecked; /* The memory came as a bare pointer: probe it before reading. */
};

struct fatbin_entry {
    enum image_format format;
    unsigned architecture; /* 90 for sm_90. */
    char variant;          /* The 'a' of sm_90a, the 'f' of sm_100f, or 0. */
    bool unchecked;
    uint64_t flags, full_size;
    struct span payload;
    struct span header;
};

bool fatbin_matches(struct span bytes);

/* Opens the fat binary that starts `bytes`, and steps past it. */
int fatbin_open(struct span *bytes, struct fatbin *fatbin, struct fault *fault);

/* The same for a bare pointer. Only what is asked for is touched: libraries hold gigabytes. */
int fatbin_open_memory(const void *start, struct fatbin *fatbin, struct fault *fault);

/* 1 and the next entry, 0 at the end, or a negative errno. */
int fatbin_next(struct fatbin *fatbin, struct fatbin_entry *entry, struct fault *fault);

/* Tells one fat binary from others, in a file and in memory alike. 0 if it is empty or damaged. */
uint64_t fatbin_fingerprint(struct fatbin fatbin);

/* The newest entry of `format` that a device can run. 1 if there is one, else as fatbin_next(). */
int fatbin_best(struct fatbin fatbin, enum image_format format, unsigned device_architecture,
                struct fatbin_entry *best, struct fault *fault);

/* `image` points into the fat binary or into `storage`, which is emptied first. */
int fatbin_extract(const struct fatbin_entry *entry, struct buffer *storage, struct image *image,
                   struct fault *fault);

/* The options with which ptxas is to compile a PTX entry. Empty if it has none. */
int fatbin_ptxas_options(const struct fatbin_entry *entry, struct span *options,
                         struct fault *fault);

/*
 * Appends a fat binary of one PTX text, which the driver will compile with these ptxas options.
 * The text is followed by a NUL, and `target` is what image_identify() made of it.
 */
void fatbin_wrap_ptx(struct span text, const struct image *target, struct span options,
                     struct buffer *out);
