#include "core/status.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "core/config.h"
#include "core/record.h"

void status_report(const char *word, const char *detail)
{
    const char *path = config_get()->status_file;
    int fd = path ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOFOLLOW) : -1;
    char line[PATH_MAX + 32];
    size_t size;

    if (fd < 0)
        return;
    snprintf(line, sizeof(line) - 1, "%s %s", word, detail);
    for (size = 0; line[size]; size++)
        if (line[size] == '\n')
            line[size] = '?';
    line[size++] = '\n';
    file_write_all(fd, span_of(line, size));
    close(fd);
}

/* `recorded` is what the record has of the line. */
static void tell(struct state *state, const char *line, enum fact_kind kind, const char *recorded)
{
    bool said;

    pthread_mutex_lock(&state->lock);
    said = set_find(&state->said, span_of_string(line)) >= 0;
    if (!said) {
        set_add(&state->said, span_of_string(line));
        record_add_message(state, kind, recorded);
    }
    state->explained = true;
    pthread_mutex_unlock(&state->lock);
    if (!said) {
        log_warning("%s", line);
        status_report("partial", line);
    }
}

void status_warn(struct state *state, const char *line)
{
    tell(state, line, FACT_WARNING, line);
}

void status_skip(const char *name, const char *reason)
{
    char line[1000];

    snprintf(line, sizeof(line), "skipped %.500s: %s", name, reason);
    tell(state_get(), line, FACT_SKIPPED, line + strlen("skipped "));
}

void status_note_flaw(const char *name, const char *flaw)
{
    char line[1000];

    snprintf(line, sizeof(line), "the device code of %.500s %s", name, flaw);
    tell(state_get(), line, FACT_APPROXIMATE, line);
}

void status_note_partial(const char *reason)
{
    struct state *state = state_get();

    pthread_mutex_lock(&state->lock);
    state->unfinished = true;
    pthread_mutex_unlock(&state->lock);
    if (state->exiting)
        state->gave_up_waiting = true;
    tell(state, reason, FACT_APPROXIMATE, reason);
}

void status_note_unread(void)
{
    struct state *state = state_get();

    if (atomic_exchange(&state->unread, true))
        return;
    pthread_mutex_lock(&state->lock);
    if (!state->owing) /* Else the record says worse of the process, until that has saved. */
        record_update(state);
    pthread_mutex_unlock(&state->lock);
}
