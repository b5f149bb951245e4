/* The supervisor of gpuprof-exec --rescue. profile/rescue.h tells how it works. */
#pragma once

/* Runs the command, listens to its processes until it has ended, and ends as it did. */
int rescue_run(char **command);
