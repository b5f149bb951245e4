/* The caveats of a report in each format. Where there are none, these add nothing. */
#pragma once

#include "report/caveats.h"
#include "report/json.h"

/* The first few of each kind, on standard error. */
void format_caveats_messages(const struct caveats *caveats);

/* A line for each, after `prefix`. */
void format_caveats_lines(FILE *out, const struct caveats *caveats, const char *prefix);

/* Each as "LABEL: SENTENCE" in HTML or XML, between `before` and `after`. */
void format_caveats_markup(FILE *out, const struct caveats *caveats, const char *before,
                           const char *after);

/* Appends the labels of the kinds that there are, with commas between them. */
void format_caveats_labels(const struct caveats *caveats, struct buffer *labels);

/* Prints `object` with the further key "caveats", and frees it. */
void format_caveats_json(FILE *out, const struct caveats *caveats, json_object *object);
