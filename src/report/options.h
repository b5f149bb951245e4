/* What gpuprof report was asked for. */
#pragma once

#include "base/array.h"

enum format {
    FORMAT_TEXT,
    FORMAT_HTML,
    FORMAT_LCOV,
    FORMAT_COBERTURA,
    FORMAT_JSON,
    FORMAT_LLVM_HTML,
    FORMAT_COUNT,
};

struct report_options {
    ARRAY(struct request {
        enum format format;
        const char *path; /* NULL for standard output. */
    })
    requests;
    ARRAY(const char *) binaries, source_folders;
    char **paths;                            /* Ends with NULL. */
    const char *changed_since, *relative_to; /* NULL if not given. */
    unsigned sides;
    bool divergence, earlier_runs, exact, per_program;
    size_t top;
    double fail_under, fail_under_branches; /* Negative if not given. */
};

static inline bool format_is_folder(enum format format)
{
    return format == FORMAT_HTML || format == FORMAT_LLVM_HTML;
}

static inline bool report_has_gate(const struct report_options *options)
{
    return options->fail_under >= 0 || options->fail_under_branches >= 0;
}
