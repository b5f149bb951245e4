#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int file_read_all(int fd, struct buffer *contents)
{
    for (;;) {
        size_t before = contents->size, chunk = before / 2 + 65536;
        void *room = buffer_extend(contents, chunk);
        ssize_t got;

        if (!room)
            return -ENOMEM;
        got = read(fd, room, chunk);
        buffer_truncate(contents, before + (got > 0 ? got : 0));
        if (got == 0)
            return 0;
        if (got < 0 && errno != EINTR)
            return -errno;
    }
}

int file_read(const char *path, struct buffer *contents)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC), error;

    if (fd < 0)
        return -errno;
    error = file_read_all(fd, contents);
    close(fd);
    return error;
}

int file_map(const char *path, struct span *contents)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), error = 0;
    struct stat status;

    *contents = (struct span){0};
    if (fd < 0)
        return -errno;
    if (fstat(fd, &status) < 0) {
        error = -errno;
    } else if (!S_ISREG(status.st_mode)) {
        error = S_ISDIR(status.st_mode) ? -EISDIR : -EINVAL;
    } else if (status.st_size > 0) {
        void *memory = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

        if (memory == MAP_FAILED)
            error = -errno;
        else
            *contents = span_of(memory, status.st_size);
    }
    close(fd);
    return error;
}

void file_unmap(struct span contents)
{
    if (contents.size)
        munmap((void *)contents.data, contents.size);
}

static int write_unguarded(int fd, struct span rest)
{
    while (rest.size) {
        ssize_t written = write(fd, rest.data, rest.size);

        if (written < 0 && errno != EINTR)
            return -errno;
        if (written > 0)
            rest = span_skip(rest, written);
    }
    return 0;
}

int file_write_all(int fd, struct span contents)
{
    sigset_t signals, previous, pending;
    int error, raised;

    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &signals, &previous);
    sigpending(&pending);

    error = write_unguarded(fd, contents);

    raised = error == -EPIPE ? SIGPIPE : error == -EFBIG ? SIGXFSZ : 0;
    if (raised && !sigismember(&pending, raised)) {
        sigemptyset(&signals);
        sigaddset(&signals, raised);
        sigtimedwait(&signals, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return error;
}

int file_overwrite(const char *path, struct span contents)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), error;

    if (fd < 0)
        return -errno;
    error = file_write_all(fd, contents);
    return close(fd) < 0 && !error ? -errno : error;
}

int file_make_parents(const char *path)
{
    char *copy = strdup(path);
    struct stat status;
    int error = 0;

    if (!copy)
        return -ENOMEM;
    for (char *slash = copy; *slash && !error && (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        if (stat(copy, &status) < 0 && mkdir(copy, 0777) < 0 && errno != EEXIST)
            error = -errno;
        *slash = '/';
    }
    free(copy);
    return error;
}

const char *file_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

bool file_same(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}
