/* The text report. */
#pragma once

#include <stdio.h>

#include "report/caveats.h"
#include "report/model/model.h"

/* `top` limits the lists of hot spots. */
void format_text(FILE *out, const struct model *model, const struct caveats *caveats, size_t top);
