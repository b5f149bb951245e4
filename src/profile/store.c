#include "profile/store.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "profile/mapping.h"
#include "profile/raw.h"

/* A link counts as nothing: it is replaced, never followed. */
static int read_present(const char *path, struct buffer *bytes)
{
    int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC), error;

    if (fd < 0)
        return errno == ENOENT || errno == ELOOP ? 0 : -errno;
    error = file_read_all(fd, bytes);
    close(fd);
    return error;
}

/* Whoever has the profile's draft is the only writer of its mapping. */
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
        if (read_present(buffer_string(&name), &old) == -ENOMEM ||
            (keep_old && mapping_read_object(buffer_span(&old), &all, &ignored) == -ENOMEM))
            error = -ENOMEM;
        if (error || set_add_all(&all.covmap, &profile->covmap) ||
            set_add_all(&all.covfun, &profile->covfun) ||
            set_add_all(&all.names, &profile->names) || mapping_write_object(&all, &object))
            error = -ENOMEM;
        else if (!span_equal(buffer_span(&old), buffer_span(&object)))
            error =
                draft_replace_file(buffer_string(&name), buffer_span(&object), DRAFT_SOLE_WRITER);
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

    return (struct raw_stamp){now, now, store->run.job, store->unfinished};
}

static int replace(const struct store *store, const struct draft *draft, const char *path,
                   const struct profile *profile, const struct raw_stamp *stamp, bool keep_mapping)
{
    struct buffer bytes = {0};
    int error = raw_write(profile, store->format, stamp, &bytes);

    if (!error)
        error = draft_write(draft, buffer_span(&bytes));
    buffer_free(&bytes);
    if (!error)
        error = write_mapping(path, profile, keep_mapping);
    if (!error && store->announce)
        error = store->announce(draft, store->context);
    return error ? error : draft_publish(draft, path);
}

int store_replace(const struct store *store, const char *path, const struct profile *total)
{
    struct raw_stamp stamp = new_stamp(store);
    struct draft draft;
    int error = file_make_parents(path);

    if (error)
        return error;
    error = draft_open(&draft, path, DRAFT_SOLE_WRITER);
    if (!error)
        error = replace(store, &draft, path, total, &stamp, false);
    draft_close(&draft);
    return error;
}

static bool is_of_this_run(const struct store *store, const struct raw_stamp *stamp)
{
    return run_includes(&store->run, stamp->job, stamp->written_ns) ||
           (store->joined_ns && stamp->created_ns == store->joined_ns);
}

/* Leaves `old` empty if the file is to be replaced. */
static int read_kept(const struct store *store, const char *path, uint64_t version,
                     struct profile *old, struct raw_stamp *stamp, struct fault *fault)
{
    struct buffer bytes = {0};
    int error = read_present(path, &bytes);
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

static int update(struct store *store, const struct draft *draft, const char *path,
                  struct profile *total, const struct profile *written, struct fault *fault)
{
    struct raw_stamp stamp = new_stamp(store), old = {0};
    struct profile sum = {0};
    int error =
        read_kept(store, path, PROFILE_FLAGS(total->version) | store->format, &sum, &old, fault);
    bool kept = sum.version;
    /* If the file was started afresh since we last wrote, it lacks what we wrote then. */
    bool has_ours = store->joined_ns && old.created_ns == store->joined_ns;
    /* Counts can be taken out of a sum again, but MC/DC bits only out of a file of our own. */
    bool alone = !store->difference && (!kept || (has_ours && old.written_ns == store->alone_ns));

    if (kept && old.created_ns)
        stamp.created_ns = old.created_ns;
    if (!error && !alone) {
        if (has_ours)
            profile_subtract(total, written);
        error = profile_add(&sum, total);
        if (has_ours)
            profile_restore(total, written);
        stamp.unfinished += old.unfinished - (has_ours && store->marked && old.unfinished);
        stamp.written_ns += stamp.written_ns == old.written_ns;
    }
    if (!error)
        error = replace(store, draft, path, alone ? total : &sum, &stamp, !alone && kept);
    if (!error) {
        store->joined_ns = stamp.created_ns;
        store->alone_ns = alone ? stamp.written_ns : 0;
        store->marked = store->unfinished;
    }
    profile_free(&sum);
    return error;
}

int store_add(struct store *store, const char *path, struct profile *total,
              const struct profile *written, struct fault *fault)
{
    struct draft draft;
    int error = file_make_parents(path);

    if (error)
        return error;
    error = draft_open(&draft, path, DRAFT_LOCKED);
    if (!error)
        error = update(store, &draft, path, total, written, fault);
    draft_close(&draft);
    return error;
}
