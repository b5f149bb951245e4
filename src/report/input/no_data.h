/* --source: the files of a project that no profile knows. */
#pragma once

#include "report/model/model.h"

/* Adds those in `folder` with code for `sides`, as never run. False after a message. */
bool no_data_add_folder(struct model *model, const char *folder, unsigned sides);

/* Whether the name is that of a source file, and its text has code for `sides`. */
bool no_data_has_code(const char *path, unsigned sides);
