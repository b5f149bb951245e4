/* What a finished model's reader must know of it, and cannot see in its totals. */
#pragma once

#include "report/caveats.h"
#include "report/model/model.h"

/* Warns of sources that cannot be read, or are not what the run counted. */
void review_sources(const struct model *model, struct caveats *caveats);

/* Adds a caveat for each kind of line that is uncertain, estimated or in no total. */
void review_lines(const struct model *model, struct caveats *caveats);

/* Whether it is a Python file of which only the lines that became instructions are known. */
bool review_lacks_statements(const struct model_file *file);
