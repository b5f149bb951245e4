/* Threads of ours, which get none of the program's signals. */
#pragma once

#include <pthread.h>
#include <stdint.h>

/* 0 or a negative errno. */
int thread_start(pthread_t *thread, void *(*run)(void *context), void *context);

/*
 * Calls `run` on a new thread and waits for it. After `timeout_ns` this gives -ETIMEDOUT and leaves
 * the thread running, so `context` must then never be freed.
 */
int thread_run_with_timeout(void *(*run)(void *context), void *context, uint64_t timeout_ns);
