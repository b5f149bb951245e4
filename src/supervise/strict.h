/* gpuprof-exec --strict. */
#pragma once

/* Runs the command, then judges the run from its GPUPROF_STATUS file. Returns the exit status. */
int strict_run(char **command);
