/* Reading the options of a subcommand. cli/options.txt describes them. */
#pragma once

#include <getopt.h>
#include <stdlib.h>

#include "src/cli/option_tables.h"

#define EXIT_USAGE 2
/* From functions that otherwise give an exit status: the command line is good. */
#define USAGE_GO_ON (-1)

/* Names the subcommand in later messages. */
void usage_set_command(const char *name);

/* Says what is wrong and where to find help. Returns EXIT_USAGE. */
int usage_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* getopt_long() with our messages: after bad usage it has called usage_error(), and gives '?'. */
int usage_next_option(int argc, char **argv, const char *letters, const struct option *options);
