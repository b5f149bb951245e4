/* The subcommands of gpuprof, and what they share. */
#pragma once

#include <getopt.h>
#include <stdbool.h>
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
int demangle_main(int argc, char **argv);
int doctor_main(int argc, char **argv);
int inspect_main(int argc, char **argv);
int merge_main(int argc, char **argv);
int report_main(int argc, char **argv);
int rescue_main(int argc, char **argv);
int strict_main(int argc, char **argv);

/* Says what is wrong and where to find help. Returns EXIT_USAGE. */
int cli_bad_usage(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* getopt_long() with our messages: after bad usage it has called cli_bad_usage(), and gives '?'. */
int cli_next_option(int argc, char **argv, const char *letters, const struct option *options);

_Noreturn void cli_out_of_memory(void);

/* Unlike the library, this program has nothing to protect when memory runs out: it ends. */
static inline void cli_need(bool allocated)
{
    if (!allocated)
        cli_out_of_memory();
}

/* For counted nouns: "%zu file%s". */
static inline const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}
