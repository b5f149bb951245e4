/* Running other programs, never through a shell. The library starts none. */
#pragma once

#include "base/array.h"
#include "base/buffer.h"

/* The exit statuses of a program that runs a command in its own place, as env(1) has them. */
enum {
    EXIT_LAUNCHER_FAILED = 125,
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

/* A command line that owns its words. Running out of memory is sticky, and fails the run. */
struct command {
    ARRAY(char *) words; /* Followed by a NULL. */
    bool failed;
};

void command_add(struct command *command, const char *word);
void command_addf(struct command *command, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Adds each argument up to a NULL. */
void command_add_all(struct command *command, ...) __attribute__((sentinel));
void command_append(struct command *to, const struct command *from);
void command_set_word(struct command *command, size_t at, const char *word);
bool command_has(const struct command *command, const char *word);
void command_free(struct command *command);

/*
 * Runs the command, found on PATH, and waits. Output goes to `out` and `err`, or where ours does
 * if they are NULL. Returns the status as a shell would (128 + N for signal N), or a negative
 * errno if it could not be started.
 */
int command_run(const struct command *command, struct buffer *out, struct buffer *err);

struct command_stop {
    bool (*is_due)(void *context);
    void *context;
};

/* The same, but polls `stop`, and kills the command once that is due. */
int command_run_until(const struct command *command, struct buffer *out, struct buffer *err,
                      struct command_stop stop);

/* Appends to `path` the executable that `name` stands for on PATH. 0 or a negative errno. */
int process_find_program(const char *name, struct buffer *path);

/* Appends to `path` the folder that holds this program, links resolved. */
int process_own_folder(struct buffer *path);

/* How many threads of a process have not ended: 0 if it has. -errno if /proc does not tell. */
long process_live_threads(long pid);
