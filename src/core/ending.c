#include "core/ending.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/once.h"
#include "core/config.h"
#include "core/dump.h"
#include "core/hook.h"
#include "core/loads.h"
#include "core/rescue_client.h"
#include "core/snapshot_thread.h"

/* A signal's handler waits less, since the code that it interrupted may hold a lock that we need.
 */
#define HANDLER_WAIT_NS NS_PER_SECOND
#define LAST_SAVE_SECONDS 10

/* Only its address is used: it is not NULL in a Python interpreter. */
extern int Py_IsInitialized(void) __attribute__((weak, visibility("default")));

static atomic_int fatal_signal;

enum in_handler {
    IN_HANDLER_NO,
    IN_HANDLER_POSSIBLY, /* Some handler would leave no trace while it ran. */
    IN_HANDLER_PROBABLY, /* A signal that has a handler is blocked. */
};

static enum in_handler guess_in_handler(void)
{
    enum in_handler guess = IN_HANDLER_NO;
    struct sigaction action;
    sigset_t blocked;

    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number < NSIG; number++) {
        if (sigaction(number, NULL, &action) < 0 || action.sa_handler == SIG_IGN ||
            (action.sa_handler == SIG_DFL && !(action.sa_flags & SA_RESETHAND)))
            continue;
        if (sigismember(&blocked, number))
            return IN_HANDLER_PROBABLY;
        if (action.sa_flags & SA_NODEFER)
            guess = IN_HANDLER_POSSIBLY;
    }
    return guess;
}

/* If this thread was interrupted in our own work, that can never finish, and nothing is saved. */
static void call_and_wait(void (*job)(void))
{
    const struct state *state = state_peek();
    int saved_errno = errno, cancel_state;
    enum in_handler in_handler;

    if (!state || !state->instrumented || state->exiting || hook_is_inside())
        return;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    in_handler = guess_in_handler();
    if (in_handler == IN_HANDLER_NO)
        snapshot_thread_start();
    snapshot_thread_call(job, in_handler == IN_HANDLER_PROBABLY
                                  ? HANDLER_WAIT_NS
                                  : LAST_SAVE_SECONDS * NS_PER_SECOND);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}

void ending_note_saved(struct state *state, bool for_good)
{
    loads_note_saved(state);
    pthread_mutex_lock(&state->lock);
    if (for_good && !state->unfinished && !state->unread)
        rescue_client_tell(state, RESCUE_END);
    pthread_mutex_unlock(&state->lock);
}

/* Once exit() has begun on another thread, the saving is its handler's. */
static void note_saved_unless_exiting(bool for_good)
{
    if (!state_exiting())
        ending_note_saved(state_get(), for_good);
}

static void save_before_end(void)
{
    note_saved_unless_exiting(dump_in_a_hurry());
}

static void save_before_exec(void)
{
    dump_in_a_hurry();
    note_saved_unless_exiting(false);
}

void ending_save_before_exit(void)
{
    call_and_wait(save_before_end);
}

void ending_save_before_exec(void)
{
    call_and_wait(save_before_exec);
}

static void count_on(void)
{
    loads_note_unsaved(state_get());
}

void ending_note_failed_exec(void)
{
    call_and_wait(count_on);
}

static void die_by(int number)
{
    sigset_t only;

    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigemptyset(&only);
    sigaddset(&only, number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
}

void ending_raise_caught(void)
{
    if (fatal_signal && snapshot_thread_runs())
        die_by(fatal_signal);
}

static void die_later(int number)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number};
    int timer = 0;

    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    if (syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) < 0 ||
        syscall(SYS_timer_settime, timer, 0,
                &(struct itimerspec){.it_value.tv_sec = LAST_SAVE_SECONDS}, NULL) < 0)
        die_by(number);
}

/* A rescued program was cut short, and its profile says so. A pool's worker has done its work. */
static void save_and_die(void)
{
    const struct state *state = state_get();

    if (config_get()->rescue) {
        dump_snapshot();
        note_saved_unless_exiting(false);
    } else {
        save_before_end();
    }
    if (!state->exiting || state->exited) /* Else the exit handler does, once it has written. */
        die_by(fatal_signal);
}

/*
 * The interrupted thread may hold a lock that the saving needs, so it must return in the end.
 * A handler that the program installed after ours may pass the signal on: that one is not fatal.
 */
static void on_signal(int number)
{
    int saved_errno = errno, none = 0;
    struct sigaction current;

    if (sigaction(number, NULL, &current) == 0 && current.sa_handler != on_signal &&
        current.sa_handler != SIG_DFL)
        return;
    if (!snapshot_thread_runs())
        die_by(number);
    if (atomic_compare_exchange_strong(&fatal_signal, &none, number)) {
        snapshot_thread_call(save_and_die, HANDLER_WAIT_NS);
        die_later(number);
    }
    errno = saved_errno;
}

static void catch_if_fatal(int number)
{
    static struct process_once fresh;
    struct sigaction ours = {.sa_handler = on_signal, .sa_flags = SA_RESTART}, present;

    if (process_once_begin(&fresh)) {
        fatal_signal = 0;
        process_once_end(&fresh);
    }
    if (snapshot_thread_runs() && sigaction(number, NULL, &present) == 0 &&
        present.sa_handler == SIG_DFL)
        sigaction(number, &ours, NULL);
}

void ending_catch_for_rescue(void)
{
    if (!config_get()->rescue)
        return;
    snapshot_thread_start();
    catch_if_fatal(SIGTERM);
    catch_if_fatal(SIGINT);
}

/*
 * Python's pools end their workers with SIGTERM as a matter of course. Python code cannot see a
 * handler of ours, since the interpreter answers from its own table; other programs could.
 */
static bool is_python_worker(void)
{
    struct stat own, parents;
    char path[40];

    snprintf(path, sizeof(path), "/proc/%ld/exe", (long)getppid());
    return Py_IsInitialized && !stat("/proc/self/exe", &own) && !stat(path, &parents) &&
           own.st_dev == parents.st_dev && own.st_ino == parents.st_ino;
}

void ending_prepare(void)
{
    static struct process_once prepared;

    if (!process_once_begin(&prepared))
        return;
    process_once_end(&prepared);
    snapshot_thread_start();
    if (!config_get()->rescue && is_python_worker())
        catch_if_fatal(SIGTERM);
}
