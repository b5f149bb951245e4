#include "supervise/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "base/file.h"
#include "base/log.h"
#include "base/process.h"

/* The signals of job control must stop us too, or a shell would not see the job stop. */
static void choose_signals(sigset_t *signals)
{
    static const int own[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT};

    sigfillset(signals);
    for (size_t i = 0; i < COUNT_OF(own); i++)
        sigdelset(signals, own[i]);
}

int child_start(struct child *child, char **argv)
{
    void (*on_child)(int) = signal(SIGCHLD, SIG_DFL);
    int failure[2], error = 0;
    sigset_t signals, previous;
    pid_t parent = getpid();

    choose_signals(&signals);
    sigprocmask(SIG_BLOCK, &signals, &previous);
    *child = (struct child){.events = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC)};
    if (child->events < 0 || pipe2(failure, O_CLOEXEC) < 0 || (child->pid = fork()) < 0) {
        log_warning("cannot start %s: %s", argv[0], strerror(errno));
        return EXIT_LAUNCHER_FAILED;
    }
    if (!child->pid) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &previous, NULL);
        if (getppid() == parent)
            execvp(argv[0], argv);
        error = errno;
        file_write_all(failure[1], span_of(&error, sizeof(error)));
        _exit(EXIT_CANNOT_RUN);
    }
    close(failure[1]);
    if (read(failure[0], &error, sizeof(error)) > 0)
        log_warning("cannot run %s: %s", argv[0], strerror(error));
    close(failure[0]);
    return !error ? 0 : error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

/*
 * Of the kernel's signals, a terminal's reach the command anyway and most others are about us. But
 * a hang-up goes to the session's leader alone, and an alarm that we inherited was the command's.
 */
static bool is_for_command(const struct signalfd_siginfo *info)
{
    if (info->ssi_code <= 0)
        return info->ssi_pid != (uint32_t)getpid();
    return info->ssi_signo == SIGALRM || (info->ssi_signo == SIGHUP && getsid(0) == getpid());
}

bool child_check(struct child *child)
{
    struct signalfd_siginfo info;

    while (child->pid && read(child->events, &info, sizeof(info)) > 0)
        if (is_for_command(&info))
            kill(child->pid, (int)info.ssi_signo);
    if (child->pid && waitpid(child->pid, &child->status, WNOHANG))
        child->pid = 0;
    return !child->pid;
}

void child_wait(struct child *child)
{
    while (!child_check(child))
        poll(&(struct pollfd){.fd = child->events, .events = POLLIN}, 1, -1);
}

int child_exit_alike(const struct child *child)
{
    int number = WTERMSIG(child->status);
    sigset_t only;

    if (!WIFSIGNALED(child->status))
        return WEXITSTATUS(child->status);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0}); /* The command's core is the one to keep. */
    signal(number, SIG_DFL);
    sigemptyset(&only);
    sigaddset(&only, number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    return 128 + number;
}
