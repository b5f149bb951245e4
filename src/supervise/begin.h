/* What gpuprof-exec does about earlier runs before it starts the command. */
#pragma once

/*
 * Notes their device profiles in the record of the run and, given the `folder` of -o, removes their
 * host profiles from it. Prints the value for GPUPROF_RUN, a space, and the run's part of the names
 * of host profiles. Returns the exit status.
 */
int begin_run(const char *folder);
