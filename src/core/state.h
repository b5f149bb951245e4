/* What the core's files share. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <sys/types.h>

#include "core/core.h"
#include "core/output.h"

struct state {
    pid_t pid;
    uint64_t birth_ns;
    atomic_bool exiting, exited, gave_up_waiting, unread;

    pthread_mutex_t collecting; /* Held through a snapshot, a dump or a reset, before `lock`. */
    atomic_bool clearing;       /* A reset is reading. */

    pthread_mutex_t lock; /* Guards the rest. Held across file I/O, never a driver or the loader. */
    struct backend *backends;
    struct output *outputs;
    struct set said; /* Messages, so that each is printed once. */
    struct buffer first_uninstrumented;
    size_t uninstrumented;
    bool instrumented, explained, unfinished;
    enum region {
        REGION_NONE, /* There has been no reset, so everything counts. */
        REGION_OPEN,
        REGION_CLOSED,
    } region;
    ARRAY(struct supervised {
        const struct output *output;
        const struct profile *counts;
    })
    slots;
};

/* This process's state. A forked child gets a new one, and never touches its parent's lock. */
struct state *state_get(void);

/* NULL if this process has none yet. Safe in a vfork child. */
struct state *state_peek(void);

/* Appends a line to the file that gpuprof-exec --strict judges the run by. */
void state_report(const char *word, const char *detail);

/* Prints the line, unless it has been printed, and reports the run as partial. Takes the lock. */
void state_warn_partial(struct state *state, const char *line);

/* The first of the list, to which back ends are only ever added at the front. Takes the lock. */
struct backend *state_backends(struct state *state);

/* Stores what has changed, marked unfinished if `midway`. Takes the lock. False if that failed. */
bool state_write(struct state *state, bool midway);

/* Reads every back end without waiting for kernels, and writes. */
void state_snapshot(struct state *state);

/* Starts the thread that takes snapshots, unless it runs. */
void watcher_start(void);
/* Ends the process if a caught signal is waiting to. */
void watcher_honour_signal(void);
