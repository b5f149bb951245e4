#include "profile/run_store.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/draft.h"
#include "base/file.h"
#include "profile/pattern.h"

/* How long a program that has yet to do its work is held up for a lock. */
#define SHORT_WAIT_NS NS_PER_SECOND

struct change {
    const struct fact *process;        /* May be NULL. */
    const struct run_record *messages; /* Likewise. */
    bool withdraws;
};

static const char *profile_name(const struct run_store *store)
{
    return file_base_name(buffer_string(&store->name));
}

/* Sets `path` to that of `file` in the record's folder. */
static const char *beside(const struct run_store *store, const char *file, struct buffer *path)
{
    buffer_truncate(path, 0);
    buffer_append(path, store->name.data, store->name.size - strlen(profile_name(store)));
    buffer_append_string(path, file);
    return path->failed ? "" : buffer_string(path);
}

static int record_path(const struct run_store *store, bool own, struct buffer *path)
{
    buffer_append_span(path, pattern_stem(buffer_string(&store->name)));
    buffer_printf(path, "%s%s" RUN_RECORD_SUFFIX, own ? "." : "",
                  own ? buffer_string(&store->tag) : "");
    return buffer_status(path);
}

static bool is_current(const struct run_store *store, const struct run_record *record)
{
    return record->created_ns && run_includes(&store->run, record->job, record->written_ns);
}

static bool is_running_here(const struct fact *fact)
{
    struct procfs_process process;

    return fact->kind == FACT_UNSAVED && !procfs_read((long)fact->pid, &process) &&
           process.live_threads && procfs_identity(&process) == fact->identity;
}

/* A process that began before this run and still runs will add to this run's profile. */
static void keep_running_processes(struct run_record *record)
{
    for (size_t i = record->facts.count; i-- > 0;)
        if (!is_running_here(&record->facts.items[i]))
            run_record_remove(record, &record->facts.items[i]);
}

/* False if there were none. */
static bool forget_replaced_profiles(const struct run_store *store, struct run_record *record)
{
    size_t count = record->facts.count;
    struct buffer path = {0};

    for (size_t i = record->facts.count; i-- > 0;) {
        struct fact *fact = &record->facts.items[i];
        struct raw_stamp stamp;
        int error;

        if (fact->kind != FACT_EARLIER)
            continue;
        error = raw_read_stamp(beside(store, fact->text, &path), &stamp);
        if (!path.failed && (error == -ENOENT || (!error && stamp.written_ns != fact->written_ns)))
            run_record_remove(record, fact);
    }
    buffer_free(&path);
    return record->facts.count < count;
}

/* Whether `path` is a record of our name, of which nothing holds any more. */
static bool is_obsolete(const struct run_store *store, const char *path)
{
    struct run_record record = {0};
    bool obsolete = !run_record_read(path, false, &record, &(struct fault){0}) &&
                    span_is(buffer_span(&record.name), profile_name(store));

    if (obsolete && is_current(store, &record))
        forget_replaced_profiles(store, &record);
    else
        keep_running_processes(&record);
    obsolete = obsolete && !record.facts.count;
    run_record_free(&record);
    return obsolete;
}

/* What earlier runs have left under the profiles' name. */
struct leftovers {
    struct run_record profiles; /* A fact for each. */
    struct set records;         /* Their paths. */
    bool any_profile;           /* Of whichever run. */
};

static int find_leftovers(const struct run_store *store, struct leftovers *found)
{
    struct span stem = pattern_stem(profile_name(store));
    struct buffer path = {0};
    DIR *folder = opendir(beside(store, ".", &path));
    int error = 0;

    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const char *file = entry->d_name;
        struct raw_stamp stamp;

        if (pattern_names_profile(profile_name(store), file)) {
            raw_read_stamp(beside(store, file, &path), &stamp);
            found->any_profile = true;
            if (stamp.created_ns && !run_includes(&store->run, stamp.job, stamp.written_ns))
                run_record_add(&found->profiles, &(struct fact){.kind = FACT_EARLIER,
                                                                .written_ns = stamp.written_ns,
                                                                .text = file});
        } else if (!strncmp(file, (const char *)stem.data, stem.size) &&
                   span_ends_with(span_of_string(file), RUN_RECORD_SUFFIX) &&
                   is_obsolete(store, beside(store, file, &path)) &&
                   set_add(&found->records, buffer_span(&path)) < 0) {
            error = -ENOMEM;
        }
    }
    if (folder)
        closedir(folder);
    if (path.failed || found->profiles.failed)
        error = -ENOMEM;
    buffer_free(&path);
    return error;
}

static void leftovers_free(struct leftovers *found)
{
    run_record_free(&found->profiles);
    set_free(&found->records);
}

static void remove_records(const struct set *paths, const char *except)
{
    for (size_t i = 0; i < paths->members.count; i++)
        if (strcmp(set_string(paths, i), except) != 0)
            unlink(set_string(paths, i));
}

/* Turns what `path` held, which is nothing or an earlier run's record, into this run's. */
static int start_afresh(const struct run_store *store, const char *path, struct run_record *record)
{
    struct leftovers found = {0};
    int error = find_leftovers(store, &found);

    /* Where runs add up, what is known of them holds until their profiles are removed. */
    if (!store->accumulate || !found.any_profile) {
        keep_running_processes(record);
        record->created_ns = 0;
        for (size_t i = 0; i < found.profiles.facts.count; i++)
            run_record_add(record, &found.profiles.facts.items[i]);
        remove_records(&found.records, path);
    }
    leftovers_free(&found);
    return error;
}

/* Where no record is shared, gpuprof-exec has written one too, and is not there to remove it. */
static void remove_other_own_records(const struct run_store *store)
{
    struct leftovers found = {0};
    struct buffer shared = {0};

    if (!record_path(store, false, &shared) && !find_leftovers(store, &found))
        remove_records(&found.records, buffer_string(&shared));
    leftovers_free(&found);
    buffer_free(&shared);
}

/* Reads the shared record without its lock. Leaves `record` empty if there is none. */
static void peek(const struct run_store *store, struct run_record *record)
{
    struct buffer path = {0};

    if (record_path(store, false, &path) ||
        run_record_read(buffer_string(&path), false, record, &(struct fault){0}))
        run_record_free(record);
    buffer_free(&path);
}

/* Returns what `counted_in` becomes. `shared` is empty unless `record` is the process's own. */
static uint64_t change_process(const struct run_store *store, const struct change *change,
                               const struct run_record *shared, struct run_record *record)
{
    struct fact *more = run_record_find(record, &(struct fact){.kind = FACT_MORE_UNSAVED}), *old;

    if (more && store->counted_in == record->created_ns && !--more->count)
        run_record_remove(record, more);
    if (!change->withdraws &&
        (change->process->kind != FACT_SAVED || run_record_find(shared, change->process)))
        return run_record_add(record, change->process) ? 0 : record->created_ns;
    old = run_record_find(record, change->process);
    if (old)
        run_record_remove(record, old);
    return 0;
}

static void change_messages(const struct change *change, struct run_record *record)
{
    for (size_t i = 0; change->messages && i < change->messages->facts.count; i++) {
        const struct fact *message = &change->messages->facts.items[i];
        struct fact *old = run_record_find(record, message);

        if (!change->withdraws)
            run_record_add(record, message);
        else if (old)
            run_record_remove(record, old);
    }
}

static int publish(const struct run_store *store, const struct draft *draft, const char *path,
                   struct run_record *record)
{
    struct buffer text = {0};
    int error;

    if (!record->facts.count && !record->failed)
        return unlink(path) == 0 || errno == ENOENT ? 0 : -errno;
    record->written_ns = clock_wall_ns();
    record->job = store->run.job;
    buffer_truncate(&record->name, 0);
    buffer_append_string(&record->name, profile_name(store));
    error = run_record_print(record, &text);
    if (!error)
        error = draft_write(draft, buffer_span(&text));
    buffer_free(&text);
    return error ? error : draft_publish(draft, path);
}

/* -EEXIST if the file at `path` is not for us to replace. */
static int rewrite(struct run_store *store, const struct draft *draft, const char *path,
                   const struct change *change)
{
    struct run_record record = {0}, shared = {0};
    int error = run_record_read(path, false, &record, &(struct fault){0});
    uint64_t counted_in = 0;

    if (error == -ENOENT || error == -EINVAL) {
        run_record_free(&record);
        error = 0;
    } else if (error && error != -ENOMEM) {
        error = -EEXIST;
    }
    if (store->is_own)
        peek(store, &shared);
    if (!error && !is_current(store, &record) && !is_current(store, &shared))
        error = start_afresh(store, path, &record);
    else if (!is_current(store, &record) && !store->accumulate)
        keep_running_processes(&record);
    if (!error) {
        if (!record.created_ns)
            record.created_ns = clock_wall_ns();
        if (forget_replaced_profiles(store, &record) && store->is_own)
            remove_other_own_records(store);
        if (change->process)
            counted_in = change_process(store, change, &shared, &record);
        change_messages(change, &record);
        error = publish(store, draft, path, &record);
    }
    if (!error)
        store->counted_in = counted_in;
    run_record_free(&record);
    run_record_free(&shared);
    return error;
}

static int apply_to_file(struct run_store *store, const struct change *change)
{
    bool has_ended = change->process && change->process->kind != FACT_UNSAVED;
    struct draft draft = {.fd = -1};
    struct buffer path = {0};
    int error = record_path(store, store->is_own, &path);

    if (!error)
        error = file_make_parents(buffer_string(&path));
    if (!error)
        error = draft_open_until(&draft, buffer_string(&path),
                                 store->is_own ? DRAFT_SOLE_WRITER : DRAFT_LOCKED,
                                 has_ended ? UINT64_MAX : clock_steady_ns() + SHORT_WAIT_NS);
    if (!error)
        error = rewrite(store, &draft, buffer_string(&path), change);
    draft_close(&draft);
    buffer_free(&path);
    return error;
}

static int apply(struct run_store *store, const struct change *change)
{
    int error = apply_to_file(store, change);

    if (store->is_own || (error != -ENOLCK && error != -EEXIST))
        return error;
    store->is_own = true;
    return apply_to_file(store, change);
}

int run_store_update(struct run_store *store, const struct fact *process,
                     const struct run_record *messages)
{
    return apply(store, &(struct change){process, messages, false});
}

int run_store_withdraw(struct run_store *store, const struct fact *process,
                       const struct run_record *messages)
{
    return apply(store, &(struct change){process, messages, true});
}

/* Most often there is nothing to note, and then the folder is not written to, or even made. */
int run_store_begin(struct run_store *store)
{
    struct run_record shared = {0};
    struct leftovers found = {0};
    int error = 0;

    peek(store, &shared);
    if (!store->accumulate && !is_current(store, &shared))
        error = find_leftovers(store, &found);
    if (!error && (found.profiles.facts.count || found.records.members.count))
        error = apply(store, &(struct change){0});
    run_record_free(&shared);
    leftovers_free(&found);
    return error;
}

int run_store_note_rescued(struct run_store *store, const struct fact *process)
{
    struct buffer own = {0};
    int error = record_path(store, true, &own);

    store->is_own = !error && access(buffer_string(&own), F_OK) == 0;
    buffer_free(&own);
    return error ? error : apply(store, &(struct change){.process = process});
}

void run_store_free(struct run_store *store)
{
    buffer_free(&store->name);
    buffer_free(&store->tag);
    *store = (struct run_store){0};
}
