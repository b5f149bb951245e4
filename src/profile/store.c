#include "profile/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "profile/mapping.h"
#include "profile/raw.h"

/* A writer that holds the lock for this long is taken to be stopped. */
#define LOCK_PATIENCE_NS (60 * NS_PER_SECOND)

/* POSIX locks work over NFS, and a child forked meanwhile does not inherit them. */
static int try_lock(int fd)
{
    if (fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET}) == 0)
        return 0;
    return errno == EAGAIN || errno == EACCES || errno == EINTR ? -EAGAIN : -ENOLCK;
}

static bool is_current(int fd, const char *path)
{
    struct stat opened, named;

    return fstat(fd, &opened) == 0 && lstat(path, &named) == 0 && file_same(&opened, &named);
}

/*
 * The lock is on the profile itself, so nothing else is left in the folder. Each writer renames a
 * new file over it, so whoever waited must check that it still has the current one.
 */
static int open_locked(const char *path)
{
    int fd = open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC), error;
    uint64_t start = clock_steady_ns();

    if (fd < 0 && errno == ELOOP) /* A link is replaced, never followed. */
        return unlink(path) == 0 || errno == ENOENT ? -EAGAIN : -errno;
    if (fd < 0)
        return errno == ESTALE ? -EAGAIN : -errno;
    while ((error = try_lock(fd)) == -EAGAIN && is_current(fd, path)) {
        if (clock_steady_ns() - start > LOCK_PATIENCE_NS) {
            error = -ENOLCK;
            break;
        }
        clock_back_off(start);
    }
    if (!error && !is_current(fd, path))
        error = -EAGAIN;
    if (error)
        close(fd);
    return error ? error : fd;
}

static int write_mapping(const char *path, const struct profile *profile, bool keep_old)
{
    struct buffer name = {0}, old = {0}, object = {0};
    struct profile all = {0};
    struct fault ignored;
    int error;

    mapping_path(path, &name);
    error = buffer_status(&name);
    if (!error && !profile->covfun.members.count) {
        if (!keep_old)
            unlink(buffer_string(&name));
    } else if (!error) {
        if (keep_old && (file_read(buffer_string(&name), &old) == -ENOMEM ||
                         mapping_read_object(buffer_span(&old), &all, &ignored) == -ENOMEM))
            error = -ENOMEM;
        if (error || set_add_all(&all.covmap, &profile->covmap) ||
            set_add_all(&all.covfun, &profile->covfun) ||
            set_add_all(&all.names, &profile->names) || mapping_write_object(&all, &object))
            error = -ENOMEM;
        else if (!span_equal(buffer_span(&old), buffer_span(&object)))
            error = file_replace(buffer_string(&name), buffer_span(&object));
    }
    profile_free(&all);
    buffer_free(&name);
    buffer_free(&old);
    buffer_free(&object);
    return error;
}

static struct raw_stamp new_stamp(const struct store *store)
{
    uint64_t now = clock_wall_ns();

    return (struct raw_stamp){now, now, store->job, store->unfinished};
}

static int replace(const char *path, const struct profile *profile, uint32_t format,
                   const struct raw_stamp *stamp, bool keep_mapping)
{
    struct buffer bytes = {0}, temporary = {0};
    int error = raw_write(profile, format, stamp, &bytes);
    int fd = error ? error : file_write_temporary(path, buffer_span(&bytes), &temporary);

    if (fd >= 0) {
        close(fd);
        error = write_mapping(path, profile, keep_mapping);
        if (!error && rename(buffer_string(&temporary), path) < 0)
            error = -errno;
        if (error)
            unlink(buffer_string(&temporary));
    }
    buffer_free(&bytes);
    buffer_free(&temporary);
    return fd < 0 ? fd : error;
}

int store_replace(const struct store *store, const char *path, const struct profile *total)
{
    struct raw_stamp stamp = new_stamp(store);
    int error = file_make_parents(path);

    return error ? error : replace(path, total, store->format, &stamp, false);
}

/* -EAGAIN if another process was first. */
static int claim_name(const char *temporary, const char *path)
{
    if (renameat2(AT_FDCWD, temporary, AT_FDCWD, path, RENAME_NOREPLACE) == 0 ||
        (errno != EEXIST && link(temporary, path) == 0))
        return 0;
    return errno == EEXIST ? -EAGAIN : -ENOLCK;
}

static int create(struct store *store, const char *path, const struct profile *total)
{
    struct buffer bytes = {0}, temporary = {0};
    struct raw_stamp stamp = new_stamp(store);
    int error = raw_write(total, store->format, &stamp, &bytes);
    int fd = error ? error : file_write_temporary(path, buffer_span(&bytes), &temporary);

    if (fd >= 0) {
        error = try_lock(fd);
        if (!error)
            error = claim_name(buffer_string(&temporary), path);
        unlink(buffer_string(&temporary));
        /* The caller will write these counts again, so they must not stay. */
        if (!error && (error = write_mapping(path, total, false)))
            unlink(path);
        close(fd);
    }
    if (fd >= 0 && !error)
        store->joined_ns = stamp.created_ns;
    buffer_free(&bytes);
    buffer_free(&temporary);
    return fd < 0 ? fd : error;
}

static bool is_of_this_run(const struct store *store, const struct raw_stamp *stamp)
{
    return stamp->written_ns >= store->started_ns || (store->job && stamp->job == store->job) ||
           (store->joined_ns && stamp->created_ns == store->joined_ns);
}

/* Leaves `old` empty if the file is to be replaced. */
static int read_kept(const struct store *store, int fd, uint64_t version, struct profile *old,
                     struct raw_stamp *stamp, struct fault *fault)
{
    struct buffer bytes = {0};
    int error = file_read_all(fd, &bytes);
    struct span rest = buffer_span(&bytes);

    if (!error && rest.size) {
        error = raw_read(&rest, old, stamp, fault);
        if (!error && rest.size)
            error = fault_set(fault, EINVAL, "it holds several profiles");
        if (!error && old->version != version)
            error = fault_set(fault, EINVAL, "it holds counts of another kind or version");
        if (error != -ENOMEM && !store->accumulate && !is_of_this_run(store, stamp)) {
            profile_free(old);
            *fault = (struct fault){0};
            error = 0;
        } else if (error && error != -ENOMEM) {
            error = -EEXIST;
        }
    }
    buffer_free(&bytes);
    return error;
}

static int update(struct store *store, int fd, const char *path, struct profile *total,
                  const struct profile *written, struct fault *fault)
{
    struct raw_stamp stamp = new_stamp(store), old_stamp = {0};
    struct profile sum = {0};
    int error = read_kept(store, fd, PROFILE_FLAGS(total->version) | store->format, &sum,
                          &old_stamp, fault);

    if (!error && !sum.version) {
        error = replace(path, total, store->format, &stamp, false);
    } else if (!error) {
        /* If the file was started afresh since we last wrote, it lacks what we wrote then. */
        bool has_ours = store->joined_ns && old_stamp.created_ns == store->joined_ns;

        if (has_ours)
            profile_subtract(total, written);
        error = profile_add(&sum, total);
        if (has_ours)
            profile_restore(total, written);

        if (old_stamp.created_ns)
            stamp.created_ns = old_stamp.created_ns;
        stamp.unfinished |= old_stamp.unfinished;
        if (!error)
            error = replace(path, &sum, store->format, &stamp, true);
    }
    if (!error)
        store->joined_ns = stamp.created_ns;
    profile_free(&sum);
    return error;
}

int store_add(struct store *store, const char *path, struct profile *total,
              const struct profile *written, struct fault *fault)
{
    int error = file_make_parents(path);

    if (error)
        return error;
    do {
        int fd = open_locked(path);

        if (fd >= 0) {
            error = update(store, fd, path, total, written, fault);
            close(fd);
        } else {
            error = fd == -ENOENT ? create(store, path, total) : fd;
        }
    } while (error == -EAGAIN);
    return error;
}
