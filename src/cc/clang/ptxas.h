/* The ptxas job that follows a compiler job, run as often as needed on PTX that we hold. */
#pragma once

#include "base/fault.h"
#include "cc/clang/build.h"

struct ptxas {
    struct command job; /* Writes a temporary file. Empty if there is no ptxas to be had. */
    const char *input;
    struct buffer output; /* Where the build wants the cubin. Empty if it wants only PTX. */
    struct buffer cubin, messages; /* Of the latest run. */
    int status;
};

/*
 * Takes the job out of the build. One that stops at PTX has none, and gets the job that would have
 * assembled it. Returns an exit status.
 */
int ptxas_find(struct build *build, const struct command *compiler_job, struct ptxas *ptxas);
void ptxas_free(struct ptxas *ptxas);

/* Prints nothing. 0 or a negative errno: -ENOEXEC if ptxas refuses the text. */
int ptxas_run(struct build *build, struct ptxas *ptxas, struct span text, struct fault *fault);

/* Reports the latest run's failure as the driver would, and gives the exit status. */
int ptxas_fail(struct build *build, const struct ptxas *ptxas);

/* Writes the PTX, its cubin and the latest run's messages where the build wants them. */
int ptxas_deliver(const struct ptxas *ptxas, const char *ptx_path, struct span text,
                  struct span cubin);
