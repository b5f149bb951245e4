/* A command that we run as a child: it gets our signals, and we end as it did. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct child {
    pid_t pid;
    int events; /* Readable when child_check() has something to do. */
    int status; /* As from wait(), once it has ended. */
};

/* Gives 0, or after a message the status to exit with. The command is killed if we are. */
int child_start(struct child *child, char **argv);

/* Passes on the signals that have come. True once the command has ended. */
bool child_check(struct child *child);
void child_wait(struct child *child);

/* Dies of the signal that ended the command, or else gives its exit status. */
int child_exit_alike(const struct child *child);
