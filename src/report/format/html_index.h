/* The HTML report's first page: caveats, files and hot spots. */
#pragma once

#include <stdio.h>

#include "report/caveats.h"
#include "report/model/model.h"

void html_index_print(FILE *out, const struct model *model, const struct caveats *caveats,
                      size_t top);
