#include "core/snapshot_thread.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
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
/* The interrupted thread stands still this long, and the process ends at the latest after that. */
#define HANDLER_WAIT_NS NS_PER_SECOND
#define LAST_SNAPSHOT_SECONDS 10

static struct process_once started;
static _Atomic pid_t running_in;
static atomic_int fatal_signal; /* Also the futex on which the thread sleeps. */

static void die_by(int number)
{
    sigset_t only;

    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigemptyset(&only);
    sigaddset(&only, number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
}

void snapshot_thread_raise_caught(void)
{
    if (fatal_signal && running_in == getpid())
        die_by(fatal_signal);
}

static void die_later(int number)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number};
    int timer = 0;

    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    if (syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) < 0 ||
        syscall(SYS_timer_settime, timer, 0,
                &(struct itimerspec){.it_value.tv_sec = LAST_SNAPSHOT_SECONDS}, NULL) < 0)
        die_by(number);
}

/*
 * The interrupted thread may hold a lock that the snapshot needs, so it must return in the end.
 * A handler that the program installed after ours may pass the signal on: that one is not fatal.
 */
static void on_signal(int number)
{
    struct timespec rest = clock_timespec(HANDLER_WAIT_NS);
    int saved_errno = errno, none = 0;
    struct sigaction current;

    if (sigaction(number, NULL, &current) == 0 && current.sa_handler != on_signal &&
        current.sa_handler != SIG_DFL)
        return;
    if (running_in != getpid())
        die_by(number);
    if (atomic_compare_exchange_strong(&fatal_signal, &none, number)) {
        syscall(SYS_futex, &fatal_signal, FUTEX_WAKE_PRIVATE, 1);
        while (nanosleep(&rest, &rest) < 0)
            continue;
        die_later(number);
    }
    errno = saved_errno;
}

static void snapshot(struct state *state)
{
    struct hook_frame frame;

    if (hook_enter(&frame)) {
        dump_snapshot(state);
        hook_leave(&frame);
    }
}

/* A process whose main has called pthread_exit ends with its last thread, which must not be us. */
static void *run(void *unused)
{
    struct state *state = state_get();
    uint64_t interval = config_get()->interval_ns, now = clock_steady_ns();
    uint64_t due = interval ? now + interval : UINT64_MAX;

    pthread_setname_np(pthread_self(), "gpuprof");
    while (!fatal_signal && process_live_threads(state->pid) != 1) {
        struct timespec until =
            clock_timespec(due < now + LAST_THREAD_CHECK_NS ? due : now + LAST_THREAD_CHECK_NS);

        syscall(SYS_futex, &fatal_signal, FUTEX_WAIT_BITSET_PRIVATE, 0, &until, NULL,
                FUTEX_BITSET_MATCH_ANY);
        if (!fatal_signal && clock_steady_ns() >= due) {
            snapshot(state);
            due = clock_steady_ns() + interval;
        }
        now = clock_steady_ns();
    }
    if (fatal_signal) {
        snapshot(state);
        if (!state->exiting || state->exited) /* Else the exit handler does, once it has written. */
            die_by(fatal_signal);
    }
    return unused;
}

void snapshot_thread_start(void)
{
    pthread_t thread;
    int error;

    if (!process_once_begin(&started))
        return;
    fatal_signal = 0;
    error = thread_start(&thread, run, NULL);
    if (!error) {
        pthread_detach(thread);
        running_in = getpid();
    }
    process_once_end(&started);
    if (error)
        status_warn(state_get(), "cannot start the thread that takes snapshots");
}

void snapshot_thread_catch_signals(void)
{
    static const int caught[] = {SIGTERM, SIGINT};
    struct sigaction ours = {.sa_handler = on_signal, .sa_flags = SA_RESTART}, present;

    if (!config_get()->rescue)
        return;
    snapshot_thread_start();
    for (size_t i = 0; running_in == getpid() && i < COUNT_OF(caught); i++)
        if (sigaction(caught[i], NULL, &present) == 0 && present.sa_handler == SIG_DFL)
            sigaction(caught[i], &ours, NULL);
}
