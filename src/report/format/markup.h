/* Text in HTML and XML. */
#pragma once

#include <stdio.h>

#include "base/span.h"

/* Any bytes will do: they stay text, in an element or in a quoted attribute. */
void markup_span(FILE *out, struct span bytes);
void markup_text(FILE *out, const char *text);

/* A path as part of a link. */
void markup_path(FILE *out, const char *path);
