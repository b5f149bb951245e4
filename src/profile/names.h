/* LLVM's names section: a series of blobs, each a list of function names, perhaps compressed. */
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"

/* Adds each blob of the section to `blobs`. */
int names_split(struct span section, struct set *blobs, struct fault *fault);

/* Appends one uncompressed blob. `joined` is names with a byte 0x01 between them. */
void names_append_blob(struct buffer *section, struct span joined);

/* The names in an uncompressed blob, still joined. False for a compressed one. */
bool names_blob_text(struct span blob, struct span *joined);

/* Finds names by the hash that records know them by. A zeroed one is empty. */
struct name_index {
    struct set names;
    ARRAY(uint64_t) refs;
    struct table by_ref;
};

/* Decompresses the blobs and adds their names. */
int name_index_add(struct name_index *index, const struct set *blobs, struct fault *fault);
/* NULL if absent. */
const char *name_index_find(const struct name_index *index, uint64_t name_ref);
void name_index_free(struct name_index *index);
