/* --changed: narrowing a finished model to the lines that a git diff touches. */
#pragma once

#include "report/changes.h"
#include "report/model/model.h"

/* Drops the other lines, and the files that are left with none. */
void changed_lines_keep(struct model *model, const struct changes *changes);
