/* gpuprof report: from the named profiles to each requested format, and the coverage gate. */
#pragma once

#include "report/sources.h"

enum format {
    FORMAT_TEXT,
    FORMAT_HTML,
    FORMAT_LCOV,
    FORMAT_JSON,
    FORMAT_COUNT,
};

struct report_options {
    ARRAY(struct request {
        enum format format;
        const char *path; /* NULL for standard output. */
    })
    requests;
    ARRAY(const char *) binaries;
    char **paths; /* Ends with NULL. */
    unsigned sides;
    bool divergence, earlier_runs;
    size_t top;
    double fail_under; /* Negative if not given. */
};

#define EXIT_UNDER_THRESHOLD 3

/* Takes over `sources`, whose choices have been set. Returns the exit status. */
int report_run(const struct report_options *options, struct sources *sources);
