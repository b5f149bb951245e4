#include "base/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"

/* A writer that holds the lock for this long is taken to be stopped. */
#define LOCK_TIMEOUT_NS (60 * NS_PER_SECOND)

static bool has_its_name(const struct draft *draft)
{
    struct stat opened, named;

    return fstat(draft->fd, &opened) == 0 && lstat(buffer_string(&draft->name), &named) == 0 &&
           file_same(&opened, &named);
}

/*
 * POSIX locks work over NFS, and a child forked meanwhile does not inherit them. -EAGAIN once the
 * draft has been published or discarded.
 */
static int lock(const struct draft *draft, uint64_t deadline)
{
    uint64_t start = clock_steady_ns();

    while (fcntl(draft->fd, F_SETLK, &(struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET})) {
        if (errno != EAGAIN && errno != EACCES && errno != EINTR && errno != ESTALE)
            return -ENOLCK;
        if (clock_steady_ns() > deadline)
            return -ENOLCK;
        if (!has_its_name(draft))
            return -EAGAIN;
        if (clock_steady_ns() - start > LOCK_TIMEOUT_NS)
            return -ENOLCK;
        clock_back_off(start);
    }
    return has_its_name(draft) ? 0 : -EAGAIN;
}

static int remove_name(const struct draft *draft)
{
    return unlink(buffer_string(&draft->name)) == 0 || errno == ENOENT ? 0 : -errno;
}

/* Emptied first, for draft_was_published(), unless it is a hard link to something else. */
static int discard(const struct draft *draft)
{
    struct stat status;

    if (fstat(draft->fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1 &&
        ftruncate(draft->fd, 0) < 0)
        return -errno;
    return remove_name(draft);
}

/* Waits for whoever has the name, and clears it if that writer has died. -EAGAIN when it is free.
 */
static int wait_for_name(struct draft *draft, bool shared, uint64_t deadline)
{
    int error;

    draft->fd = open(buffer_string(&draft->name), O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (draft->fd < 0 && (errno == ENOENT || errno == ESTALE))
        return -EAGAIN;
    if (draft->fd < 0) {
        error = errno == ELOOP || !shared ? remove_name(draft) : -errno;
    } else {
        error = shared ? lock(draft, deadline) : 0;
        if (!error)
            error = discard(draft);
        close(draft->fd);
        draft->fd = -1;
    }
    if (!error || error == -EAGAIN)
        return -EAGAIN;
    return shared ? -ENOLCK : error;
}

static int try_open(struct draft *draft, bool shared, uint64_t deadline)
{
    int error;

    draft->fd = open(buffer_string(&draft->name), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (draft->fd < 0)
        return errno == EEXIST ? wait_for_name(draft, shared, deadline) : -errno;
    error = shared ? lock(draft, deadline) : 0;
    if (error == -EAGAIN) { /* Before we had the lock, another writer took it for a leftover. */
        close(draft->fd);
        draft->fd = -1;
    }
    return error;
}

int draft_open_until(struct draft *draft, const char *path, enum draft_mode mode, uint64_t deadline)
{
    const char *base = file_base_name(path);
    uint64_t writer = mode == DRAFT_PRIVATE ? hash_mix(clock_wall_ns(), syscall(SYS_gettid)) : 0;
    int error;

    *draft = (struct draft){.fd = -1};
    buffer_printf(&draft->name, "%.*s.gpuprof-%016" PRIx64 ".tmp", (int)(base - path), path,
                  hash_bytes(writer, span_of_string(base)));
    if (draft->name.failed)
        return -ENOMEM;
    while ((error = try_open(draft, mode == DRAFT_LOCKED, deadline)) == -EAGAIN)
        continue;
    return error;
}

int draft_open(struct draft *draft, const char *path, enum draft_mode mode)
{
    return draft_open_until(draft, path, mode, UINT64_MAX);
}

static bool is_local(int fd)
{
    struct statfs system;

    return fstatfs(fd, &system) == 0 &&
           (system.f_type == EXT4_SUPER_MAGIC || system.f_type == XFS_SUPER_MAGIC ||
            system.f_type == BTRFS_SUPER_MAGIC || system.f_type == TMPFS_MAGIC ||
            system.f_type == OVERLAYFS_SUPER_MAGIC);
}

int draft_write(const struct draft *draft, struct span contents)
{
    int error = file_write_all(draft->fd, contents);

    /* Until it is synced, a network file system may show others nothing and hide a full disk. */
    if (!error && !is_local(draft->fd) && fdatasync(draft->fd) < 0 && errno != EINVAL)
        error = -errno;
    return error;
}

int draft_publish(const struct draft *draft, const char *path)
{
    return rename(buffer_string(&draft->name), path) < 0 ? -errno : 0;
}

void draft_close(struct draft *draft)
{
    if (draft->fd >= 0 && has_its_name(draft))
        discard(draft);
    if (draft->fd >= 0)
        close(draft->fd);
    buffer_free(&draft->name);
    draft->fd = -1;
}

int draft_replace_file(const char *path, struct span contents, enum draft_mode mode)
{
    struct draft draft;
    int error = draft_open(&draft, path, mode);

    if (!error)
        error = draft_write(&draft, contents);
    if (!error)
        error = draft_publish(&draft, path);
    draft_close(&draft);
    return error;
}

/* In this order, since a draft that is discarded loses its contents before its name. */
bool draft_was_published(const struct draft *draft)
{
    struct stat status;

    return !has_its_name(draft) && (fstat(draft->fd, &status) < 0 || status.st_size > 0);
}
