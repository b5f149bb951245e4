/* From profiles and binaries to a report's functions: deciding which mapping each profile takes. */
#pragma once

#include "report/input/binaries.h"
#include "report/input/functions.h"

/*
 * Uses the profiles of `sides`, and adds the code that never ran. If no binary was named, looks for
 * those of the host profiles. Whatever cannot be used is named in a warning.
 */
void match_profiles(struct functions *functions, const struct profiles *profiles,
                    const struct inventory *inventory, struct binaries *binaries, unsigned sides);
