#include "cc/shared/launch.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/process.h"

static volatile sig_atomic_t caught;

int launch_fail(const char *subject, const char *reason)
{
    log_warning("%s: %s", subject, reason);
    return EXIT_FAILURE;
}

int launch_cannot_start(const char *program, int error)
{
    launch_fail(program, strerror(-error));
    return error == -ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

int launch_become(char *const *words)
{
    execvp(words[0], words);
    return launch_cannot_start(words[0], -errno);
}

static void note_signal(int number)
{
    caught = number;
}

const volatile sig_atomic_t *launch_outlive_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};

    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (signal(numbers[i], note_signal) == SIG_IGN)
            signal(numbers[i], SIG_IGN);
    return &caught;
}

void launch_die_of_signal(void)
{
    if (caught) {
        signal(caught, SIG_DFL);
        raise(caught);
    }
}

int launch_write(const char *path, struct span contents)
{
    return strcmp(path, "-") ? file_overwrite(path, contents)
                             : file_write_all(STDOUT_FILENO, contents);
}

int launch_write_or_fail(const char *path, struct span contents)
{
    int error = launch_write(path, contents);

    return error ? launch_fail(path, strerror(-error)) : 0;
}
