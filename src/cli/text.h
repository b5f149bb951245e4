/* Reports that gpuprof lays out itself. Each list has at most `top` rows. */
#pragma once

#include <stdio.h>

#include "cli/coverage.h"

/* `coverage` is summarised, or NULL if no function has a mapping. */
void text_report(FILE *out, const struct catalog *catalog, const struct coverage *coverage,
                 size_t top);

/* Every function's counters, for profiles that have no mapping. */
void text_functions_as_json(FILE *out, const struct catalog *catalog);

/* False, after a message, if no profile tells how warps ran. */
bool divergence_report(FILE *out, const struct catalog *catalog, bool json, size_t top);

/* Relative to the current folder, if it lies there. */
const char *text_short_path(const char *path);

/* The start of a source line, without its indentation; empty if unknown. The caller frees it. */
char *text_source_line(const char *path, uint32_t line);
