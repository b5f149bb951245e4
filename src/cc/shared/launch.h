/* What gpuprof-cc does around any compiler. Each int is an exit status. */
#pragma once

#include <signal.h>

#include "base/span.h"

/* Prints "gpuprof-cc: <subject>: <reason>". */
int launch_fail(const char *subject, const char *reason);

/* Says why command_run() gave this negative errno. */
int launch_cannot_start(const char *program, int error);

/* Runs the command in this process's place. */
int launch_become(char *const *words);

/*
 * A running job gets a terminal's signals too. After this, they only set what it returns, so that
 * we can clean up once the job has ended, and then call launch_die_of_signal().
 */
const volatile sig_atomic_t *launch_outlive_signals(void);
void launch_die_of_signal(void);

/* Writes a tool's output, which "-" sends to standard output. This one gives a negative errno. */
int launch_write(const char *path, struct span contents);

/* The same, but says what went wrong, and gives an exit status. */
int launch_write_or_fail(const char *path, struct span contents);
