#include "supervise/strict.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/process.h"
#include "base/set.h"
#include "supervise/child.h"

#define STATUS_VARIABLE "GPUPROF_STATUS"

/* In the profile folder if there is one: the other nodes of a job can reach it there. */
static int create_status_file(struct buffer *path)
{
    const char *folder = getenv("GPUPROF_DIR");
    int fd;

    if (!folder || folder[0] != '/')
        folder = getenv("TMPDIR");
    buffer_printf(path, "%s/.gpuprof-status-XXXXXX", folder && folder[0] == '/' ? folder : "/tmp");
    if (path->failed)
        return -ENOMEM;
    fd = mkostemp((char *)path->data, O_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

static bool is_complete(char *lines)
{
    struct set reasons = {0};
    long unfinished = 0;
    bool wrote = false, partial = false;

    for (char *line; (line = strsep(&lines, "\n"));) {
        const char *word = strsep(&line, " ");

        unfinished += !strcmp(word, "begin") - !strcmp(word, "end");
        wrote |= !strcmp(word, "wrote");
        if (!strcmp(word, "partial")) {
            partial = true;
            if (line && set_find(&reasons, span_of_string(line)) < 0) {
                log_warning("--strict: the counts are partial: %s", line);
                set_add(&reasons, span_of_string(line));
            }
        }
    }
    set_free(&reasons);
    if (unfinished > 0)
        log_warning("--strict: %ld process%s with device counters did not save them at exit",
                    unfinished, unfinished > 1 ? "es" : "");
    else if (!wrote)
        log_warning("--strict: no device profile was written; build with gpuprof-cc, or add "
                    "--instrument");
    return wrote && !partial && unfinished <= 0;
}

int strict_run(char **command)
{
    const char *outer_path = getenv(STATUS_VARIABLE);
    struct buffer path = {0}, lines = {0};
    struct child child;
    int outer, fd, error, status;
    bool complete;

    outer = outer_path ? open(outer_path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    fd = create_status_file(&path);
    if (fd < 0 || setenv(STATUS_VARIABLE, buffer_string(&path), 1) < 0) {
        log_warning("cannot create %s: %s", buffer_string(&path), strerror(fd < 0 ? -fd : errno));
        buffer_free(&path);
        return EXIT_LAUNCHER_FAILED;
    }
    close(fd);

    error = child_start(&child, command);
    if (!error)
        child_wait(&child);
    file_read(buffer_string(&path), &lines);
    unlink(buffer_string(&path));
    if (outer >= 0)
        file_write_all(outer, buffer_span(&lines));
    complete = error || is_complete((char *)lines.data);
    buffer_free(&path);
    buffer_free(&lines);

    status = error ? error : child_exit_alike(&child);
    return status || complete ? status : EXIT_FAILURE;
}
