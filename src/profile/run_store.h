/* The record of a run on disk, which its processes change in turn. */
#pragma once

#include "profile/run.h"
#include "profile/run_record.h"

/* What one process knows of one record. Zero it, then set the first fields. */
struct run_store {
    struct run run;
    bool accumulate;    /* The profiles add up over runs, and so does the record. */
    struct buffer name; /* The profiles' path, without a triple. */
    struct buffer tag;  /* HOST-PID, for the name of a record of the process's own. */

    bool is_own;         /* The shared record could not be used. */
    uint64_t counted_in; /* The creation time of the record whose FACT_MORE_UNSAVED counts us. */
};

/*
 * Has the record say `process` of that process, or nothing if its kind is FACT_SAVED, and adds the
 * facts of `messages`. It starts afresh if it is an earlier run's, then naming the profiles left
 * from that, and is removed if it has no facts. A lock is waited for as long as a profile's only if
 * the process has ended its counting; otherwise for a second.
 */
int run_store_update(struct run_store *store, const struct fact *process,
                     const struct run_record *messages);

/* Takes the process and its messages out again, since they belong in a record of another name. */
int run_store_withdraw(struct run_store *store, const struct fact *process,
                       const struct run_record *messages);

/* Before the run's first process: starts the record afresh, if there is anything to note. */
int run_store_begin(struct run_store *store);

/* On behalf of a dead process, whose counts have been saved after all. */
int run_store_note_rescued(struct run_store *store, const struct fact *process);

void run_store_free(struct run_store *store);
