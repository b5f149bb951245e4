/*
 * Doing something once in each process, so again in a forked child. It goes by the process id
 * because _Fork() runs no atfork handlers. A zeroed one has not run.
 */
#pragma once

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

struct process_once {
    _Atomic pid_t owner; /* Negative while that process is between begin and end. */
};

static inline bool process_once_done(struct process_once *once)
{
    return once->owner == getpid();
}

/* True for one caller, which must soon call process_once_end(). The others wait for that. */
static inline bool process_once_begin(struct process_once *once)
{
    pid_t pid = getpid(), seen;

    while ((seen = once->owner) != pid) {
        if (seen != -pid && atomic_compare_exchange_strong(&once->owner, &seen, -pid))
            return true;
        sched_yield();
    }
    return false;
}

static inline void process_once_end(struct process_once *once)
{
    once->owner = getpid();
}

/* A lock on some static data, which a forked child starts afresh. A zeroed one is ready. */
struct process_lock {
    struct process_once fresh;
    pthread_mutex_t mutex;
};

/* In a child the lock may be held and the data half changed, so both are abandoned. */
static inline void process_lock(struct process_lock *lock, void *data, size_t size)
{
    if (process_once_begin(&lock->fresh)) {
        lock->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
        memset(data, 0, size);
        process_once_end(&lock->fresh);
    }
    pthread_mutex_lock(&lock->mutex);
}

static inline void process_unlock(struct process_lock *lock)
{
    pthread_mutex_unlock(&lock->mutex);
}
