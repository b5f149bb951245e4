/* What `nvcc --dryrun` says: the variables of its profile, and the jobs that it would run. */
#pragma once

#include "base/process.h"

/*
 * The names of a source's static functions and variables hold its module identifier. One job writes
 * that to a file, and the others read it.
 */
#define NVCC_IDENTIFIER_FILE "--module_id_file_name"
#define NVCC_MAKE_IDENTIFIER "--gen_module_id_file"

struct nvcc_listing {
    struct command variables; /* Each is NAME=VALUE. */
    ARRAY(struct command) jobs;
    bool is_parallel; /* With --threads. */
};

/* Fills the zeroed `listing`. */
void nvcc_listing_parse(struct nvcc_listing *listing, const char *text);
void nvcc_listing_free(struct nvcc_listing *listing);

/* NULL if the profile does not set it. */
const char *nvcc_listing_variable(const struct nvcc_listing *listing, const char *name);

/* The first job of a tool, or NULL. */
const struct command *nvcc_listing_find(const struct nvcc_listing *listing, const char *tool);

bool nvcc_job_runs(const struct command *job, const char *tool);
/* The word after `option`, or what follows `option=`. NULL if there is neither. */
const char *nvcc_job_value(const struct command *job, const char *option);
/* The file that cicc or ptxas reads, which stands before -o. */
const char *nvcc_job_input(const struct command *job);
