/* The tables of hot spots, which the text and the HTML report share. */
#pragma once

#include "report/model/model.h"
#include "report/terminal.h"

#define HOT_TABLES_NOTE                                                                            \
    "Counts are not time: they add up all threads, and ignore what each instruction costs."

/* Frees the grid. */
typedef void (*hot_table_print)(FILE *out, const char *title, struct grid *grid);

/* Prints those of kernels, functions, lines and indirect calls that have rows. */
void hot_tables_print(FILE *out, const struct model *model, size_t top, hot_table_print print);
