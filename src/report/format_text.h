/* The text report. Each list has at most `top` rows. */
#pragma once

#include <stdio.h>

#include "report/summary.h"

/* `summary` is NULL if no function has a mapping. */
void format_text(FILE *out, const struct functions *functions, const struct summary *summary,
                 size_t top);
