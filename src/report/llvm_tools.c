#include "report/llvm_tools.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"

static int number_after(const char *text, const char *prefix)
{
    const char *at = strstr(text, prefix);

    return at ? (int)strtol(at + strlen(prefix), NULL, 10) : 0;
}

int llvm_ask_release(const char *path)
{
    struct buffer out = {0}, ignored = {0};
    struct command command = {0};
    int release;

    command_add_all(&command, path, "--version", NULL);
    command_run(&command, &out, &ignored);
    release = number_after(buffer_string(&out), "LLVM version ");
    if (!release)
        release = number_after(buffer_string(&out), "clang version ");
    command_free(&command);
    buffer_free(&out);
    buffer_free(&ignored);
    return release;
}

/* Starting a tool takes as long as a small report, so believe a folder such as /usr/lib/llvm-22. */
static int release_of(const char *path)
{
    char *real = realpath(path, NULL);
    int release = real ? number_after(real, "/lib/llvm-") : 0;

    free(real);
    return release > 0 ? release : llvm_ask_release(path);
}

static bool is_better(int release, int than, int wanted)
{
    return than < wanted ? release > than : release >= wanted && release < than;
}

/* A `release` of 0 is unknown. */
static void consider(const char *name, int release, int wanted, struct llvm_tool *best)
{
    struct llvm_tool tool = {0};

    if (best->release != wanted && !process_find_program(name, &tool.path))
        tool.release = release ? release : release_of(buffer_string(&tool.path));
    if (is_better(tool.release, best->release, wanted)) {
        buffer_free(&best->path);
        *best = tool;
    } else {
        buffer_free(&tool.path);
    }
}

static void search(const char *name, int wanted, struct llvm_tool *tool)
{
    const char *rocm = getenv("ROCM_PATH");
    char other[4096];

    for (int release = LLVM_OLDEST; release <= LLVM_NEWEST_NAME; release++) {
        snprintf(other, sizeof(other), "%s-%d", name, release);
        consider(other, release, wanted, tool);
    }
    consider(name, 0, wanted, tool);
    snprintf(other, sizeof(other), "%s/llvm/bin/%s", rocm ? rocm : "/opt/rocm", name);
    if (tool->release < LLVM_OLDEST)
        consider(other, 0, wanted, tool);
}

int llvm_find(const char *name, int wanted, struct llvm_tool *tool, struct fault *fault)
{
    char variable[32] = "";
    const char *chosen;

    for (size_t i = 0; name[i] && i < sizeof(variable) - 1; i++)
        variable[i] = (char)(name[i] == '-' ? '_' : toupper(name[i]));
    chosen = getenv(variable);
    if (chosen && *chosen) {
        consider(chosen, 0, wanted, tool);
        if (!tool->release)
            return fault_set(fault, ENOENT, "%s is '%s', which is not a working %s", variable,
                             chosen, name);
    } else {
        search(name, wanted, tool);
    }
    if (!tool->release)
        return fault_set(fault, ENOENT,
                         "%s was not found; install LLVM %d or later (Debian: llvm-22), or set %s",
                         name, LLVM_OLDEST, variable);
    if (tool->release < LLVM_OLDEST)
        return fault_set(fault, ENOTSUP,
                         "%s is of LLVM %d; install %d or later (Debian: llvm-22), or set %s",
                         buffer_string(&tool->path), tool->release, LLVM_OLDEST, variable);
    return 0;
}

uint32_t llvm_raw_format(const struct llvm_tool *profdata)
{
    return profdata->release >= LLVM_FIRST_RAW_11 ? 11 : 10;
}

bool scratch_create(struct scratch *scratch, struct span contents)
{
    int fd = memfd_create("gpuprof", 0), error = fd < 0 ? -errno : file_write_all(fd, contents);

    if (fd >= 0 && !error && lseek(fd, 0, SEEK_SET) < 0)
        error = -errno;
    scratch->fd = fd;
    snprintf(scratch->path, sizeof(scratch->path), "/proc/self/fd/%d", fd);
    if (error)
        log_warning("cannot make a temporary file: %s", strerror(-error));
    return !error;
}

void scratch_close(struct scratch *scratch)
{
    if (scratch->path[0] && scratch->fd >= 0)
        close(scratch->fd);
    *scratch = (struct scratch){0};
}

/* llvm-cov colours its messages whenever it writes HTML. */
static void remove_colour(char *text)
{
    for (char *at = text; at && (at = strstr(at, "\033["));) {
        const char *end = at + 2 + strspn(at + 2, "0123456789;");

        end += *end == 'm';
        memmove(at, end, strlen(end) + 1);
    }
}

bool llvm_run(const struct command *command, struct buffer *out)
{
    const char *name = file_base_name(command->words.items[0]);
    struct buffer messages = {0};
    int status = command_run(command, out, &messages);
    char *rest = (char *)messages.data;

    remove_colour(rest);
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (*line)
            log_warning("%s: %s", name, line);
    if (status < 0)
        log_warning("cannot run %s: %s", name, strerror(-status));
    else if (status)
        log_warning("%s failed with status %d", name, status);
    buffer_free(&messages);
    return !status;
}

bool llvm_index(const struct llvm_tool *profdata, struct span raw, struct scratch *indexed)
{
    struct command command = {0};
    struct scratch input = {0};
    bool done = scratch_create(&input, raw) && scratch_create(indexed, (struct span){0});

    command_add_all(&command, buffer_string(&profdata->path), "merge", "--num-threads=1",
                    input.path, "-o", indexed->path, NULL);
    done = done && llvm_run(&command, NULL);
    command_free(&command);
    scratch_close(&input);
    return done;
}
