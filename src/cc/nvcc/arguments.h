/* The user's nvcc command line, and the coverage flags in it. */
#pragma once

#include "base/process.h"

struct nvcc_arguments {
    struct command words; /* The command, with those flags in a form that nvcc takes. */
    bool coverage;
    bool keeps_files;           /* It asks for nvcc's temporary files. */
    bool lists_jobs;            /* With --dryrun. */
    struct buffer profile_name; /* From -fprofile-instr-generate=NAME. */
    struct buffer output;
    struct buffer pgo_flag, host_pgo_flag; /* The first of each, if any. */
};

/* Whether the command runs nvcc, perhaps through ccache. */
bool nvcc_arguments_match(char *const *words);

void nvcc_arguments_read(struct nvcc_arguments *arguments, char *const *words);
void nvcc_arguments_free(struct nvcc_arguments *arguments);
