/* From profiles and binaries to a report's functions: deciding which mapping each profile takes. */
#pragma once

#include "report/binaries.h"
#include "report/functions.h"

/*
 * Uses the profiles of `sides`. If no binary was named, looks for those of the host profiles.
 * Whatever cannot be used is named in a warning.
 */
void match_profiles(struct functions *functions, const struct profiles *profiles,
                    struct binaries *binaries, unsigned sides);
