/* Telling what each named path is, and adding all of them to the line model. */
#pragma once

#include "report/input/binaries.h"
#include "report/input/functions.h"
#include "report/options.h"

/* A zeroed one is empty. */
struct inputs {
    struct profiles profiles; /* It holds the report's caveats. */
    struct inventory inventory;
    struct binaries binaries;
    struct functions functions;
    struct set binary_paths, indexed, mapping_objects, gcov_notes, tracefiles;
    struct set build_folders; /* Those that have gcov data. */
    struct set files;         /* No output may replace these. */
    bool names_profiles;      /* Some path can only be meant to hold raw profiles. */
};

/* These are false after a message. The first reads no more of a file than tells its kind. */
bool inputs_find(struct inputs *inputs, const struct report_options *options);
bool inputs_add_to_model(struct inputs *inputs, const struct report_options *options,
                         struct model *model);

void inputs_free(struct inputs *inputs);
