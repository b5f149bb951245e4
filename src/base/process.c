#include "base/process.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/procfs.h"

static void add_owned(struct command *command, char *word)
{
    if (!word || !array_reserve(&command->words, 2)) {
        command->failed = true;
        free(word);
        return;
    }
    command->words.items[command->words.count++] = word;
    command->words.items[command->words.count] = NULL;
}

void command_add(struct command *command, const char *word)
{
    add_owned(command, strdup(word));
}

void command_addf(struct command *command, const char *format, ...)
{
    va_list arguments;
    char *word;

    va_start(arguments, format);
    add_owned(command, vasprintf(&word, format, arguments) < 0 ? NULL : word);
    va_end(arguments);
}

void command_add_all(struct command *command, ...)
{
    va_list arguments;

    va_start(arguments, command);
    for (const char *word; (word = va_arg(arguments, const char *));)
        command_add(command, word);
    va_end(arguments);
}

void command_append(struct command *to, const struct command *from)
{
    to->failed |= from->failed;
    for (size_t i = 0; i < from->words.count; i++)
        command_add(to, from->words.items[i]);
}

void command_set_word(struct command *command, size_t at, const char *word)
{
    char *copy = strdup(word);

    command->failed |= !copy;
    if (copy) {
        free(command->words.items[at]);
        command->words.items[at] = copy;
    }
}

bool command_has(const struct command *command, const char *word)
{
    for (size_t i = 0; i < command->words.count; i++)
        if (!strcmp(command->words.items[i], word))
            return true;
    return false;
}

void command_free(struct command *command)
{
    for (size_t i = 0; i < command->words.count; i++)
        free(command->words.items[i]);
    free(command->words.items);
    *command = (struct command){0};
}

static int wait_for(pid_t child, struct command_stop stop)
{
    uint64_t start = clock_steady_ns();
    pid_t ended;
    int status;

    while ((ended = waitpid(child, &status, stop.is_due ? WNOHANG : 0)) != child) {
        if (ended < 0 && errno != EINTR)
            return -errno;
        if (stop.is_due && stop.is_due(stop.context))
            kill(child, SIGKILL);
        clock_back_off(start);
    }
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int command_run(const struct command *command, struct buffer *out, struct buffer *err)
{
    return command_run_until(command, out, err, (struct command_stop){0});
}

int command_run_until(const struct command *command, struct buffer *out, struct buffer *err,
                      struct command_stop stop)
{
    struct buffer *captures[] = {out, err};
    int files[] = {-1, -1}, result = 0;
    posix_spawn_file_actions_t actions;
    pid_t child;

    if (command->failed || !command->words.count || posix_spawn_file_actions_init(&actions))
        return -ENOMEM;
    /* Files in memory, unlike pipes, need no reader while the child runs. */
    for (int i = 0; i < 2 && !result; i++) {
        if (!captures[i])
            continue;
        files[i] = memfd_create("gpuprof", MFD_CLOEXEC);
        result =
            files[i] < 0 ? -errno : -posix_spawn_file_actions_adddup2(&actions, files[i], 1 + i);
    }
    if (!result)
        result = -posix_spawnp(&child, command->words.items[0], &actions, NULL,
                               command->words.items, environ);
    if (!result)
        result = wait_for(child, stop);
    posix_spawn_file_actions_destroy(&actions);

    for (int i = 0; i < 2; i++) {
        if (files[i] < 0)
            continue;
        if (lseek(files[i], 0, SEEK_SET) < 0 || file_read_all(files[i], captures[i]))
            result = -EIO;
        close(files[i]);
    }
    return result;
}

static bool is_program(const char *path)
{
    struct stat status;

    return access(path, X_OK) == 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

int process_find_program(const char *name, struct buffer *path)
{
    const char *folders = getenv("PATH");
    size_t before = path->size;

    if (strchr(name, '/')) {
        if (!is_program(name))
            return access(name, F_OK) == 0 ? -EACCES : -ENOENT;
        buffer_append_string(path, name);
        return buffer_status(path);
    }
    for (const char *at = folders ? folders : "/usr/bin:/bin";; at++) {
        int size = (int)strcspn(at, ":");

        buffer_printf(path, "%.*s%s/%s", size, at, size ? "" : ".", name);
        if (path->failed || is_program(buffer_string(path) + before))
            return buffer_status(path);
        buffer_truncate(path, before);
        at = strchr(at, ':');
        if (!at)
            return -ENOENT;
    }
}

int process_own_folder(struct buffer *path)
{
    char *program = realpath("/proc/self/exe", NULL);

    if (!program)
        return -errno;
    buffer_append(path, program, file_base_name(program) - program - 1);
    free(program);
    return buffer_status(path);
}

long process_live_threads(long pid)
{
    struct procfs_process process;
    int error = procfs_read(pid == getpid() ? PROCFS_SELF : pid, &process);

    if (error)
        return error != -EIO && kill((pid_t)pid, 0) < 0 && errno == ESRCH ? 0 : error;
    return process.live_threads;
}
