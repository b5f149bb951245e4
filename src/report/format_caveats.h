/* The caveats of a report in each format. Where there are none, these add nothing. */
#pragma once

#include <stdio.h>

#include "report/caveats.h"

/* The first few of each kind, on standard error. */
void format_caveats_messages(const struct caveats *caveats);

/* A line for each, after `prefix`. */
void format_caveats_lines(FILE *out, const struct caveats *caveats, const char *prefix);

/* A box for the top of a page. */
void format_caveats_html(FILE *out, const struct caveats *caveats);

/* Prints the JSON `object`, with the further key "caveats". */
void format_caveats_json(FILE *out, const struct caveats *caveats, struct span object);
