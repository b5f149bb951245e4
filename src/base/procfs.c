#include "base/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"

/* As proc(5) numbers them. */
enum stat_field {
    STATE_FIELD = 3,
    PARENT_FIELD = 4,
    TERMINAL_FIELD = 7,
    THREADS_FIELD = 20,
    START_FIELD = 22,
};

static int read_text(const char *path, char *text, size_t capacity)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size;

    text[0] = 0;
    if (fd < 0)
        return -errno;
    size = read(fd, text, capacity - 1);
    close(fd);
    text[size > 0 ? size : 0] = 0;
    return 0;
}

int procfs_read(long pid, struct procfs_process *process)
{
    const char *fields[START_FIELD + 1], *name, *at;
    char path[40] = "/proc/self/stat", text[1024];
    int error;

    if (pid != PROCFS_SELF)
        snprintf(path, sizeof(path), "/proc/%ld/stat", pid);
    error = read_text(path, text, sizeof(text));
    if (error)
        return error;
    name = strchr(text, '(');
    at = strrchr(text, ')'); /* The name before it may hold anything. */
    if (!name || !at || at < name)
        return -EIO;
    snprintf(process->name, sizeof(process->name), "%.*s", (int)(at - name - 1), name + 1);
    for (int number = STATE_FIELD; number <= START_FIELD; number++) {
        at = strchr(at, ' ');
        if (!at)
            return -EIO;
        fields[number] = ++at;
    }
    process->pid = strtol(text, NULL, 10);
    process->parent = strtol(fields[PARENT_FIELD], NULL, 10);
    /* A main thread that has ended is still counted. */
    process->live_threads = strtol(fields[THREADS_FIELD], NULL, 10) - (*fields[STATE_FIELD] == 'Z');
    process->start_ticks = strtoull(fields[START_FIELD], NULL, 10);
    process->has_terminal = strtol(fields[TERMINAL_FIELD], NULL, 10) != 0;
    return 0;
}

uint64_t procfs_place(void)
{
    struct stat namespace = {0};
    char boot[64];

    read_text("/proc/sys/kernel/random/boot_id", boot, sizeof(boot));
    stat("/proc/self/ns/pid", &namespace);
    return hash_bytes(namespace.st_ino, span_of_string(boot));
}

uint64_t procfs_identity(const struct procfs_process *process)
{
    return hash_mix(hash_mix(procfs_place(), process->pid), process->start_ticks);
}

/* The kernel rounds down to a tick. */
uint64_t procfs_started_ns(const struct procfs_process *process)
{
    uint64_t uptime = clock_read_ns(CLOCK_BOOTTIME);

    return clock_wall_ns() - uptime +
           (process->start_ticks + 1) * (NS_PER_SECOND / sysconf(_SC_CLK_TCK));
}

bool procfs_has_variable(long pid, const char *name, const char *value)
{
    struct buffer all = {0};
    size_t size = strlen(name);
    bool found = false;
    char path[40];

    snprintf(path, sizeof(path), "/proc/%ld/environ", pid);
    file_read(path, &all);
    for (size_t at = 0; at < all.size && !found; at += strlen(buffer_string(&all) + at) + 1) {
        const char *entry = buffer_string(&all) + at;

        found =
            !strncmp(entry, name, size) && entry[size] == '=' && !strcmp(entry + size + 1, value);
    }
    buffer_free(&all);
    return found;
}
