#include "base/thread.h"

#include <errno.h>
#include <signal.h>

#include "base/clock.h"

int thread_start(pthread_t *thread, void *(*run)(void *context), void *context)
{
    sigset_t all, previous;
    int error;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    error = pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return -error;
}

int thread_run_with_timeout(void *(*run)(void *context), void *context, uint64_t timeout_ns)
{
    struct timespec deadline = clock_timespec(clock_wall_ns() + timeout_ns);
    pthread_t thread;
    int error = thread_start(&thread, run, context);

    if (error || !pthread_timedjoin_np(thread, NULL, &deadline))
        return error;
    pthread_detach(thread);
    return -ETIMEDOUT;
}
