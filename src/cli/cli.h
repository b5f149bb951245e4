/* The subcommands of gpuprof, and what they share. */
#pragma once

#include <stdlib.h>

/* Beside EXIT_SUCCESS and EXIT_FAILURE. The last three are for commands that run another. */
enum {
    EXIT_USAGE = 2,
    EXIT_UNDER_THRESHOLD = 3,
    EXIT_LAUNCHER_FAILED = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

/* Each takes its own name as argv[0], and returns the exit status. */
int strict_main(int argc, char **argv);

/* Says what is wrong and where to find help. Returns EXIT_USAGE. */
int cli_bad_usage(const char *format, ...) __attribute__((format(printf, 1, 2)));
