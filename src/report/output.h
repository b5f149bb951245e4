/* Results for other programs: files and JSON. */
#pragma once

#include <stdio.h>

#include "base/span.h"

/*
 * Replaces the file at `path` in one step, creating its folder; NULL and "-" are standard output.
 * False after a message.
 */
bool output_write(const char *path, struct span contents);

/* In quotes. Bytes that are not UTF-8 become U+FFFD. */
void output_json_string(FILE *out, const char *text);
