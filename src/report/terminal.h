/* Text for people: tables, colour and progress. The last two appear on a terminal only. */
#pragma once

#include <stdio.h>

#include "base/array.h"
#include "base/span.h"

/* Writes `text` with control characters replaced, since names and paths come from files. */
void print_safely(FILE *out, const char *text);

struct count_text {
    char text[32];
};

/* With thousands separated. */
struct count_text count_text(uint64_t count);

enum colour {
    COLOUR_NONE = 0,
    COLOUR_BOLD = 1,
    COLOUR_RED = 31,
    COLOUR_GREEN = 32,
    COLOUR_YELLOW = 33,
};

void print_in_colour(FILE *out, enum colour colour, const char *text);

/* A zeroed grid is empty. */
struct grid {
    const char *columns; /* One letter for each: 'l' or 'r' for the alignment. */
    ARRAY(struct cell {
        char *text;
        enum colour colour;
        const char *path; /* Of a source that HTML may link to, or NULL. */
        uint32_t line;
    })
    cells;
};

/* Cells fill the rows in turn. */
void grid_add(struct grid *grid, enum colour colour, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void grid_add_count(struct grid *grid, uint64_t count);
/* Gives the last cell a place in the source. */
void grid_link(struct grid *grid, const char *path, uint32_t line);
/* One heading for each column. */
void grid_start(struct grid *grid, const char *columns, ...);
/* Also frees it. */
void grid_print(struct grid *grid, FILE *out);
void grid_free(struct grid *grid);

/* A line on standard error, once a job is seen to be long. Clear it before any other output. */
void progress_show(const char *job, size_t done, size_t total);
void progress_clear(void);
