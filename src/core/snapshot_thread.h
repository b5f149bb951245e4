/* The thread that takes snapshots at intervals, and saves for threads that cannot safely do so. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Starts it, unless it runs. */
void snapshot_thread_start(void);

/* The rest are safe in a signal handler. */
bool snapshot_thread_runs(void);

/* Has the thread call `job` as a hook would, and waits until it has or the time is up. */
void snapshot_thread_call(void (*job)(void), uint64_t timeout_ns);
