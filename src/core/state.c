#include "core/state.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/once.h"
#include "core/config.h"

static struct state process;
static struct process_once fresh;
/* The dynamic model may allocate, and would need the loader as a library. */
static _Thread_local bool inside_hook __attribute__((tls_model("initial-exec")));

struct state *state_peek(void)
{
    return process_once_done(&fresh) ? &process : NULL;
}

struct state *state_get(void)
{
    /* What a parent left may be half changed, so it is abandoned rather than freed. */
    if (process_once_begin(&fresh)) {
        process = (struct state){.pid = getpid(),
                                 .birth_ns = clock_steady_ns(),
                                 .collecting = PTHREAD_MUTEX_INITIALIZER,
                                 .lock = PTHREAD_MUTEX_INITIALIZER};
        process_once_end(&fresh);
    }
    return &process;
}

bool core_enter(struct hook_frame *frame)
{
    if (inside_hook)
        return false;
    inside_hook = true;
    frame->saved_errno = errno;
    /* Cancellation in the middle of our work would leave a lock held. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &frame->cancel_state);
    config_get();
    return true;
}

void core_leave(const struct hook_frame *frame)
{
    struct state *state = state_peek();

    /* A teardown that comes after the exit handler has nobody to write for it. */
    if (state && state->exiting)
        core_flush();
    inside_hook = false;
    pthread_setcancelstate(frame->cancel_state, NULL);
    errno = frame->saved_errno;
}

void state_report(const char *word, const char *detail)
{
    const char *path = config_get()->status_file;
    int fd = path ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOFOLLOW) : -1;
    char line[1024];

    if (fd < 0)
        return;
    snprintf(line, sizeof(line), "%s %.*s\n", word, (int)strcspn(detail, "\n") % 1000, detail);
    file_write_all(fd, span_of_string(line));
    close(fd);
}

void state_warn_partial(struct state *state, const char *line)
{
    bool said;

    pthread_mutex_lock(&state->lock);
    said = set_find(&state->said, span_of_string(line)) >= 0;
    if (!said)
        set_add(&state->said, span_of_string(line));
    state->explained = true;
    pthread_mutex_unlock(&state->lock);
    if (!said) {
        log_warning("%s", line);
        state_report("partial", line);
    }
}

void core_skip(const char *name, const char *reason)
{
    char line[1000];

    snprintf(line, sizeof(line), "skipped %.500s: %s", name, reason);
    state_warn_partial(state_get(), line);
}

void core_note_flaw(const char *name, const char *flaw)
{
    char line[1000];

    snprintf(line, sizeof(line), "the device code of %.500s %s", name, flaw);
    state_warn_partial(state_get(), line);
}

void core_note_partial(const char *reason)
{
    struct state *state = state_get();

    pthread_mutex_lock(&state->lock);
    state->unfinished = true;
    pthread_mutex_unlock(&state->lock);
    if (state->exiting)
        state->gave_up_waiting = true;
    state_warn_partial(state, reason);
}

void core_note_uninstrumented(const char *name)
{
    struct state *state = state_get();

    log_detail("%s: no counters", name);
    pthread_mutex_lock(&state->lock);
    if (!state->uninstrumented++)
        buffer_append_string(&state->first_uninstrumented, name);
    pthread_mutex_unlock(&state->lock);
}

void core_note_instrumented(const char *name)
{
    struct state *state = state_get();
    char pid[24];
    bool first;

    log_detail("%s: has counters", name);
    pthread_mutex_lock(&state->lock);
    first = !state->instrumented;
    state->instrumented = true;
    pthread_mutex_unlock(&state->lock);
    if (first) {
        snprintf(pid, sizeof(pid), "%ld", (long)state->pid);
        state_report("begin", pid);
    }
    if (config_get()->interval_ns)
        watcher_start();
}
