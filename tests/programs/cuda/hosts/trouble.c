/*
 * A preload that makes writing a profile go wrong.
 *
 *     KILL_AT=N    SIGKILL at the Nth step: within a write, around a rename or a message
 *     DISK_FULL=1  writes to drafts fail halfway
 *     NO_LOCKS=1   the file system has no locks
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static void take_step(void)
{
    static _Atomic long steps;
    const char *fatal = getenv("KILL_AT");

    if (fatal && ++steps == strtol(fatal, NULL, 10))
        raise(SIGKILL);
}

static int is_draft(int fd)
{
    char link[64], path[4096] = "";

    snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
    return readlink(link, path, sizeof(path) - 1) > 0 && strstr(path, "/.gpuprof-");
}

ssize_t write(int fd, const void *data, size_t size)
{
    if (size < 2 || !is_draft(fd))
        return NEXT(write)(fd, data, size);
    if (lseek(fd, 0, SEEK_CUR) == 0)
        return NEXT(write)(fd, data, size / 2);
    take_step();
    errno = ENOSPC;
    return getenv("DISK_FULL") ? -1 : NEXT(write)(fd, data, size);
}

int rename(const char *from, const char *to)
{
    int result;

    take_step();
    result = NEXT(rename)(from, to);
    take_step();
    return result;
}

ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
    ssize_t result;

    take_step();
    result = NEXT(sendmsg)(fd, message, flags);
    take_step();
    return result;
}

int fcntl(int fd, int command, ...)
{
    va_list arguments;
    void *argument;

    va_start(arguments, command);
    argument = va_arg(arguments, void *);
    va_end(arguments);
    if (command != F_SETLK || !getenv("NO_LOCKS"))
        return NEXT(fcntl)(fd, command, argument);
    errno = ENOLCK;
    return -1;
}
