/*
 * Doing something once in each process, so again in a forked child. It goes by the process id
 * because _Fork() runs no atfork handlers. A zeroed one has not run.
 */
#pragma once

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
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
