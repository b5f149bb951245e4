/* The command line of gpuprof report. */
#pragma once

#include "cli/sources.h"

enum format {
    FORMAT_TEXT,
    FORMAT_HTML,
    FORMAT_LCOV,
    FORMAT_JSON,
    FORMAT_COUNT,
};

struct report_options {
    ARRAY(struct product {
        enum format format;
        const char *path; /* NULL for standard output. */
    })
    products;
    ARRAY(const char *) binaries;
    char **paths; /* Ends with NULL. */
    unsigned sides;
    bool divergence;
    size_t top;
    double fail_under; /* Negative if not given. */
};

/* Fills in the zeroed `options`, and the choices of `sources`. -1 to go on, or an exit status. */
int report_parse(int argc, char **argv, struct report_options *options, struct sources *sources);
