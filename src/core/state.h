/* What the core's files share. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <sys/types.h>

#include "core/core.h"
#include "core/output.h"

struct state {
    pid_t pid;
    atomic_bool exiting, gave_up_waiting;

    pthread_mutex_t lock; /* Guards the rest. Held across file I/O, never a driver or the loader. */
    struct backend *backends;
    struct output *outputs;
    struct set said; /* Messages, so that each is printed once. */
    struct buffer first_uninstrumented;
    size_t uninstrumented;
    bool instrumented, explained, unfinished;
};

/* This process's state. A forked child gets a new one, and never touches its parent's lock. */
struct state *state_get(void);

/* NULL if this process has none yet. Safe in a vfork child. */
struct state *state_peek(void);

/* Appends a line to the file that gpuprof-exec --strict judges the run by. */
void state_report(const char *word, const char *detail);

/* Prints the line, unless it has been printed, and reports the run as partial. Takes the lock. */
void state_warn_partial(struct state *state, const char *line);
