/*
 * nvcc runs its own jobs, but finds gpuprof-cc under the names of cudafe++, cicc, ptxas and nvlink
 * in a temporary folder. The gpuprof-cc that runs nvcc, and those that nvcc runs, share that
 * folder.
 */
#pragma once

#include "cc/nvcc/listing.h"

/* Zero it, then make or open it. Each int is an exit status. */
struct workplace {
    struct buffer folder;
    struct nvcc_listing listing;
    struct buffer profile_name;
    struct command paths; /* Those given out so far. */
};

/* Given the parsed listing and its text, sets the environment for nvcc --dont-use-profile. */
int workplace_make(struct workplace *workplace, struct span listing, struct span profile_name);

/* Whether this process was started by such an nvcc, under this name. */
bool workplace_is_tool(const char *program);

/* For such a process: sets the environment in which the real tools are found. */
int workplace_open(struct workplace *workplace);

/* False if a wrapper around nvcc has set CICC_PATH again. */
bool workplace_stands_in_for_cicc(const struct workplace *workplace);

/* The path of the real cicc, or a name to look up. */
const char *workplace_cicc(struct workplace *workplace);

/* A path that belongs to one PTX file of nvcc's, which lasts as long as `workplace`. */
const char *workplace_path(struct workplace *workplace, const char *ptx, const char *name,
                           const char *suffix);

/* Says that cicc's place was taken; and whether any process has said so. */
void workplace_note_use(struct workplace *workplace);
bool workplace_was_used(struct workplace *workplace);

/* Leaves the folder itself. */
void workplace_free(struct workplace *workplace);
