/*
 * What a back end tells the core. The core names no vendor, and calls back only from within these
 * functions and from process exit, never under a lock.
 */
#pragma once

#include <pthread.h>

#include "core/device.h"
#include "profile/rescue.h"

struct backend {
    /*
     * Reads every live instance with core_read(). If `wait`, lets running kernels finish first,
     * until core_deadline(). Called at exit, and for snapshots.
     */
    void (*collect)(bool wait);
    /* Optional: called once at the end of a process, to say what the back end could not do. */
    void (*explain)(void);
    bool shares_counts;   /* With core_share(). If not, --rescue catches signals for it. */
    struct backend *next; /* The core's. */
};

/*
 * Every hook runs between these, which keep errno. If core_enter() is false, the hook was reached
 * from within another, or from our own call: it must only forward, and not call core_leave().
 */
struct hook_frame {
    int saved_errno, cancel_state;
};
bool core_enter(struct hook_frame *frame);
void core_leave(const struct hook_frame *frame);

/*
 * Arranges for `backend` to be collected at exit. Exit handlers run last first, and a runtime shuts
 * down in one of its own, so call this once the runtime has started: each call adds a handler.
 */
void core_watch_exit(struct backend *backend);

/* Records that the program loaded device code without counters, for the line at exit. */
void core_note_uninstrumented(const char *name);

/* Says, once for each name and reason, that an image's counts are missing, and marks the run. */
void core_skip(const char *name, const char *reason);

/* Says once that an image's counts will mislead, and marks the run. `flaw` follows the name. */
void core_note_flaw(const char *name, const char *flaw);

/* Says once why counts are incomplete (a kernel still runs), and marks the run. */
void core_note_partial(const char *reason);

/* The counters of one image as loaded on one device, from load to unload. */
struct instance;

/* Records that the program loaded device code with counters, so that a profile is owed. */
void core_note_instrumented(const char *name);

/* `triple` and `survey` must outlive the instance, and `triple` the process. NULL, after a message,
 * if memory ran out. */
struct instance *core_instance_new(const char *triple, const char *name,
                                   const struct survey *survey);

/*
 * Reads the counters and adds what is new since the last read to the totals, so reading again never
 * counts twice. Threads may read one instance at once. Failures are reported with core_skip().
 */
int core_read(struct instance *instance, const struct device *device);

/* The counts read so far stay in the totals. No read may be under way. */
void core_instance_free(struct instance *instance);

/* Writes "<triple>.<name>" in the folder that profiles go to, and appends its path to the empty
 * `path`. */
int core_save_beside(const char *triple, const char *name, struct span contents,
                     struct buffer *path);

/* Writes the totals now rather than at exit. For teardowns that are rare, or often the last act. */
void core_flush(void);

/* Whether the first exit handler has begun. */
bool core_exiting(void);

/* The steady time (base/clock.h) at which a wait for kernels that starts now must give up. */
uint64_t core_deadline(void);

/* The calls of gpuprof.h. False, after a message, if the profile could not be written. */
bool core_reset(void);
bool core_dump(void);

/* One unit's counts, in device memory that another process can hold through `fd`. */
struct shared_counts {
    int fd;
    struct rescue_place place;
    struct span unit, plan;
};

/*
 * Hands the counts to the supervisor of --rescue. `instance` reads that unit alone and has been
 * read once, while all zero. If this succeeds it must never be freed.
 */
int core_share(struct instance *instance, const struct shared_counts *shared, struct fault *fault);

/* Marks the profile unfinished, as a device could not be read. A supervisor will try after us. */
void core_note_unread(void);

/* With --rescue, has SIGTERM and SIGINT take a snapshot first, unless the program handles them. */
void core_catch_signals(void);

/* A thread of ours, which gets none of the program's signals. */
int core_start_thread(pthread_t *thread, void *(*run)(void *unused));
