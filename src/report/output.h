/* Writing the files of a report or a merge. */
#pragma once

#include <stdio.h>

#include "base/span.h"

/*
 * Replaces the file at `path` in one step, creating its folder; NULL and "-" are standard output.
 * False after a message.
 */
bool output_write(const char *path, struct span contents);

/* A file that is printed into memory first. */
struct output {
    FILE *stream;
    char *text;
    size_t size;
};

void output_open(struct output *output);
/* Writes it as output_write() does. With a NULL `path` it is dropped, and the result is false. */
bool output_close(struct output *output, const char *path);
