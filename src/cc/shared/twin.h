/*
 * What a kernel needs is often known only at the link. So device code carries a second version of
 * itself, its twin, in bytes at its end that compilers and linkers pass over. A link through
 * gpuprof-cc measures the two, and takes the one that is safe.
 */
#pragma once

#include "base/buffer.h"

enum twin_kind {
    TWIN_WITHOUT_COUNTERS, /* Bitcode of the plain build. */
    TWIN_WITHOUT_PROFILE,  /* The same, of code that was optimised with a profile. */
    /* A cubin with the counters that were left out in case another file recurses. */
    TWIN_WITH_LARGER_FRAMES,
};

/* Stored in objects, between the code and its twin. */
struct twin_label {
    char magic[16];
    uint32_t kind, code_size, twin_size;
    char triple[64], processor[64], source[256];
};

struct twin {
    struct twin_label label;
    struct span whole, code, twin;
};

/* Any may be NULL. */
struct twin_origin {
    const char *triple, *processor, *source;
};

void twin_append(struct buffer *code, enum twin_kind kind, struct twin_origin origin,
                 struct span twin);

/* Finds the next code with a twin, inside any object or archive, and steps past it. */
bool twin_next(struct span *rest, struct twin *found);

/* Appends `code` and padding, in as many bytes as `twin` has in all. False if it is too large. */
bool twin_replace(const struct twin *twin, struct span code, struct buffer *out);
