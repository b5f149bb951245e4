#include "core/snapshot_thread.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/once.h"
#include "base/process.h"
#include "base/thread.h"
#include "core/config.h"
#include "core/dump.h"
#include "core/hook.h"
#include "core/state.h"
#include "core/status.h"

/* How often the thread makes sure that it is not the last one. */
#define LAST_THREAD_CHECK_NS (NS_PER_SECOND / 4)

static struct process_once started;
static _Atomic pid_t running_in;
static void (*_Atomic pending)(void); /* Until it has returned. */
static atomic_int requests;           /* The futex on which the thread sleeps. */

static void call_as_hook(void (*job)(void))
{
    struct hook_frame frame;

    if (hook_enter(&frame)) {
        job();
        hook_leave(&frame);
    }
}

/* A process whose main has called pthread_exit ends with its last thread, which must not be us. */
static void *run(void *unused)
{
    uint64_t interval = config_get()->interval_ns, now = clock_steady_ns();
    uint64_t due = interval ? now + interval : UINT64_MAX;

    pthread_setname_np(pthread_self(), "gpuprof");
    for (; process_live_threads(getpid()) != 1; now = clock_steady_ns()) {
        struct timespec until =
            clock_timespec(due < now + LAST_THREAD_CHECK_NS ? due : now + LAST_THREAD_CHECK_NS);
        int seen = requests;

        if (!pending)
            syscall(SYS_futex, &requests, FUTEX_WAIT_BITSET_PRIVATE, seen, &until, NULL,
                    FUTEX_BITSET_MATCH_ANY);
        if (pending) {
            call_as_hook(pending);
            pending = NULL;
        } else if (clock_steady_ns() >= due) {
            call_as_hook(dump_snapshot);
            due = clock_steady_ns() + interval;
        }
    }
    running_in = 0;
    return unused;
}

void snapshot_thread_start(void)
{
    pthread_t thread;
    int error;

    if (!process_once_begin(&started))
        return;
    pending = NULL;
    error = thread_start(&thread, run, NULL);
    if (!error) {
        pthread_detach(thread);
        running_in = getpid();
    }
    process_once_end(&started);
    if (error && config_get()->interval_ns)
        status_warn(state_get(), "cannot start the thread that takes snapshots");
}

bool snapshot_thread_runs(void)
{
    return running_in == getpid();
}

void snapshot_thread_call(void (*job)(void), uint64_t timeout_ns)
{
    uint64_t start = clock_steady_ns();
    bool handed_over = false;

    while (snapshot_thread_runs() && clock_steady_ns() - start < timeout_ns) {
        void (*none)(void) = NULL;

        if (handed_over && pending != job)
            return;
        if (!handed_over && atomic_compare_exchange_strong(&pending, &none, job)) {
            handed_over = true;
            requests++;
            syscall(SYS_futex, &requests, FUTEX_WAKE_PRIVATE, 1);
        }
        clock_back_off(start);
    }
}
