/* Having llvm-cov work out the coverage of a catalog. All are false after a message. */
#pragma once

#include "cli/catalog.h"
#include "cli/llvm.h"

struct tally {
    uint64_t covered, total;
};

enum measure {
    MEASURE_LINES,
    MEASURE_FUNCTIONS,
    MEASURE_BRANCHES,
    MEASURE_MCDC,
    MEASURE_COUNT,
};

struct file_summary {
    const char *path;
    struct tally tallies[MEASURE_COUNT];
};

struct line_count {
    const char *path;
    uint32_t line;
    uint64_t count;
};

struct coverage {
    struct llvm_tool tool;
    struct scratch object, profile;
    struct buffer hidden; /* A regular expression. */
    bool has_mcdc;
    struct buffer lcov;

    /* Set by coverage_summarise(). */
    ARRAY(struct file_summary) files;
    ARRAY(struct line_count) lines;
    struct tally totals[MEASURE_COUNT];
    struct set paths;
};

/* `coverage` starts zeroed, and is closed whatever the result. */
bool coverage_open(struct coverage *coverage, const struct catalog *catalog);
void coverage_close(struct coverage *coverage);

/* Starts llvm-cov's command line for "show" or "export". */
void coverage_command(const struct coverage *coverage, const char *action, struct command *command);

/* Fills in `lcov`, once. */
bool coverage_export_lcov(struct coverage *coverage);
bool coverage_export_json(const struct coverage *coverage, bool summary_only, struct buffer *json);
bool coverage_summarise(struct coverage *coverage);

/* `title` may be NULL. */
bool coverage_write_html(const struct coverage *coverage, const char *folder, const char *title);
