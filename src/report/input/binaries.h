/* Programs and libraries, as a report needs them: for their coverage mappings. */
#pragma once

#include "profile/inventory.h"
#include "report/input/profiles.h"
#include "report/sources.h"

struct binary {
    char *path;
    struct buffer build_id;
    uint64_t fingerprints[2]; /* As a host profile of raw version 10, and of 11, would have. */
    uint64_t mapping_hash;
    struct profile host, device; /* Names and mappings only. */
    uint64_t identity;           /* As host_file_identify() gives it, or 0 without device code. */
    bool is_in_inventory;        /* A run had this very build. */
};

/* Zero it, then set the first fields. */
struct binaries {
    struct caveats *caveats;
    bool keep_unmapped; /* Device code is of use without a mapping, too. */

    ARRAY(struct binary) list;
    struct set seen;
};

/*
 * Adds a file, or the binaries in a folder. False, after a message, if the path is of no use.
 * Having no mapping gets a warning unless `may_be_empty`.
 */
bool binaries_add_path(struct binaries *binaries, const char *path, bool may_be_empty);

/* Adds the binaries that the runs had, and says which are gone or have changed. */
void binaries_add_inventory(struct binaries *binaries, const struct inventory *inventory,
                            const struct sources *sources);

/*
 * Adds the binaries that wrote the host profiles, or are another build of one that did, if they
 * are under the current folder or near the profiles.
 */
void binaries_search(struct binaries *binaries, const struct profiles *profiles);

void binaries_free(struct binaries *binaries);

/* Whether a run had a binary of this name, and no run had this build of it. */
bool binary_was_rebuilt(const struct binary *binary, const struct inventory *inventory);

/* Whether the host profile came from this binary. Without build IDs, several may seem to. */
bool binary_wrote(const struct binary *binary, const struct profile_group *group);

/* Whether most functions of the host profile are in the binary, by name. */
bool binary_resembles(const struct binary *binary, const struct profile_group *group);
