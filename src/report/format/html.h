/* The HTML report: an index, and a page for each source. It needs no server and no network. */
#pragma once

#include "report/caveats.h"
#include "report/model/model.h"

/* Writes the pages into `folder`. False after a message. */
bool format_html(const char *folder, const struct model *model, const struct caveats *caveats,
                 size_t top);
