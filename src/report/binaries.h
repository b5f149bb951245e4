/* Programs and libraries, as a report needs them: for their coverage mappings. */
#pragma once

#include "report/profiles.h"

struct binary {
    char *path;
    struct buffer build_id;
    uint64_t fingerprints[2]; /* As a host profile of raw version 10, and of 11, would have. */
    uint64_t mapping_hash;
    struct profile host, device; /* Names and mappings only. */
};

/* A zeroed list is empty. */
struct binaries {
    ARRAY(struct binary) list;
    struct set seen;
};

/* Adds a file, or the binaries in a folder. False, after a message, if the path is of no use. */
bool binaries_add_path(struct binaries *binaries, const char *path);

/*
 * Adds the binaries that wrote the host profiles, or are another build of one that did, if they
 * are under the current folder or near the profiles.
 */
void binaries_search(struct binaries *binaries, const struct profiles *profiles);

void binaries_free(struct binaries *binaries);

/* Whether the host profile came from this binary. Without build IDs, several may seem to. */
bool binary_wrote(const struct binary *binary, const struct profile_group *group);

/* Whether most functions of the host profile are in the binary, by name. */
bool binary_resembles(const struct binary *binary, const struct profile_group *group);
