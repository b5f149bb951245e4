/* Naming and quoting source files in a report. */
#pragma once

#include <stdint.h>

/* Relative to the current folder, if it lies there. */
const char *source_short_path(const char *path);

/* The start of a source line, without its indentation; empty if unknown. The caller frees it. */
char *source_line_text(const char *path, uint32_t line);
