/* The host's counts from --coverage. The compiler's own gcov reads them. */
#pragma once

#include "report/caveats.h"
#include "report/model/model.h"

/* Whether the name is that of a notes or a data file. */
bool gcov_is_named(const char *path);

/* Adds to `notes` the notes file (.gcno) of `path`, or those in that folder. False if none is. */
bool gcov_find(struct set *notes, const char *path);

/* An object that never ran has its lines at 0. False, after a message, if there is no gcov. */
bool gcov_add(struct model *model, const struct set *notes, struct caveats *caveats);
