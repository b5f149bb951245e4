/* Finding which launcher of parallel jobs started this process, and which launch it was. */
#pragma once

#include "base/procfs.h"

/* Looks up an environment variable. NULL if it is unset or empty. */
typedef const char *(*variable_lookup)(const char *name);

struct launch {
    uint64_t name; /* A hash of the launcher's identifier, the same on every node. */
    /* Another launch may have the same name, so this node's launcher must tell them apart. */
    bool name_repeats;
    struct procfs_process launcher;
};

/* Of several launchers, one inside the other, the innermost counts. False if there is none. */
bool launch_find(variable_lookup variable, struct launch *launch);
