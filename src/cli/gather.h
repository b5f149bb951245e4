/* From profiles and binaries to a finished catalog: deciding which mapping each profile takes. */
#pragma once

#include "cli/binary.h"
#include "cli/catalog.h"

/*
 * Uses the profiles of `sides`. If no binary was named, looks for those of the host profiles.
 * Whatever cannot be used is named in a warning.
 */
void gather(struct catalog *catalog, const struct batches *batches, struct binaries *binaries,
            unsigned sides);
