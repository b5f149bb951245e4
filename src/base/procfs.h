/* What /proc tells of a process. */
#pragma once

#include "base/span.h"

struct procfs_process {
    long pid, parent; /* The parent is 0 if it lies outside the PID namespace. */
    long live_threads;
    uint64_t start_ticks; /* Since boot. */
    bool has_terminal;
    char name[16];
};

#define PROCFS_SELF (-1)

/* 0 or a negative errno. */
int procfs_read(long pid, struct procfs_process *process);

/* Stands for this boot of this machine and our PID namespace: the place where PIDs have meaning. */
uint64_t procfs_place(void);

/* Differs between any two processes, also of different machines. An exec does not change it. */
uint64_t procfs_identity(const struct procfs_process *process);

/* A time on the wall clock that is just after the process started. */
uint64_t procfs_started_ns(const struct procfs_process *process);

/* Whether it was started with this variable and value. False if we may not look. */
bool procfs_has_variable(long pid, const char *name, const char *value);
