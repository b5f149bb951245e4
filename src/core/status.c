#include "core/status.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "core/config.h"

void status_report(const char *word, const char *detail)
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

void status_warn(struct state *state, const char *line)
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
        status_report("partial", line);
    }
}

void status_skip(const char *name, const char *reason)
{
    char line[1000];

    snprintf(line, sizeof(line), "skipped %.500s: %s", name, reason);
    status_warn(state_get(), line);
}

void status_note_flaw(const char *name, const char *flaw)
{
    char line[1000];

    snprintf(line, sizeof(line), "the device code of %.500s %s", name, flaw);
    status_warn(state_get(), line);
}

void status_note_partial(const char *reason)
{
    struct state *state = state_get();

    pthread_mutex_lock(&state->lock);
    state->unfinished = true;
    pthread_mutex_unlock(&state->lock);
    if (state->exiting)
        state->gave_up_waiting = true;
    status_warn(state, reason);
}

void status_note_unread(void)
{
    state_get()->unread = true;
}
