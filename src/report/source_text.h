/* The text of a source file, split into lines as compilers split it: at LF, CRLF or CR. */
#pragma once

#include "base/array.h"
#include "base/buffer.h"

/* A zeroed one is empty. */
struct source_text {
    struct buffer bytes;
    ARRAY(struct span) lines; /* Without their ends, and without a byte order mark. */
    int error;                /* A negative errno if it could not be read. */
};

void source_text_read(struct source_text *text, const char *path);

/* Numbered from 1. Empty if there is no such line. */
struct span source_text_line(const struct source_text *text, uint32_t number);

/* The start of a line, without its indentation, as UTF-8. The caller frees it. */
char *source_text_quote(const struct source_text *text, uint32_t number);

void source_text_free(struct source_text *text);
