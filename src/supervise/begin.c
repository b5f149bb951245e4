#include "supervise/begin.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/oom.h"
#include "profile/pattern.h"
#include "profile/run_store.h"

/* Host profiles are called host-TAG-PID-SIGNATURE_0.profraw, where TAG is runSTART or jobNUMBER. */
#define HOST_PREFIX "host-"

static const char *variable(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

static const char *variable_of_span(struct span name)
{
    char text[256];

    snprintf(text, sizeof(text), "%.*s", SPAN_FORMAT(name));
    return variable(text);
}

/* A name with %p, or a variable that is not set yet, stands for no file that we could find. */
static void note_device_profiles(const struct run *run)
{
    const char *pattern = variable("GPUPROF_FILE");
    char *start_folder = getcwd(NULL, 0), host[256] = "";
    struct pattern_values values = {
        .start_folder = start_folder ? start_folder : ".",
        .folder = variable("GPUPROF_DIR"),
        .host = host,
        .pid = -1,
        .variable = variable_of_span,
    };
    struct run_store store = {.run = *run};
    int error = 0;

    if (!pattern)
        pattern = variable("LLVM_PROFILE_FILE");
    if (!pattern)
        pattern = PATTERN_DEFAULT;
    gethostname(host, sizeof(host) - 1);
    buffer_printf(&store.tag, "%s-%ld", host, (long)getpid());
    if (!pattern_discards(pattern, values.folder) &&
        !pattern_expand(pattern, &values, &store.name, &store.accumulate, &(struct fault){0}))
        error = run_store_begin(&store);
    if (error)
        log_warning("cannot note that the profiles named %s are from an earlier run: %s",
                    buffer_string(&store.name), strerror(-error));
    run_store_free(&store);
    free(start_folder);
}

/* An outer gpuprof-exec may have chosen it. */
static void choose_tag(const struct run *run, struct buffer *tag)
{
    const char *pattern = variable("LLVM_PROFILE_FILE");

    if (pattern && !fnmatch(HOST_PREFIX "*-%p-%m.profraw", file_base_name(pattern), 0)) {
        const char *name = file_base_name(pattern) + strlen(HOST_PREFIX);

        buffer_append(tag, name, strcspn(name, "-"));
    } else {
        buffer_printf(tag, "%s%" PRIu64, run->job ? "job" : "run",
                      run->job ? run->job : run->started_ns);
    }
}

/* The tag in the name of a host profile, or of what LLVM's device collectors derive from that. */
static struct span tag_of(const char *file)
{
    const char *start = strstr(file, "." HOST_PREFIX);

    if (span_starts_with(span_of_string(file), HOST_PREFIX))
        start = file + strlen(HOST_PREFIX);
    else if (start)
        start += strlen("." HOST_PREFIX);
    if (!start || *file == '.' ||
        (fnmatch("run[0-9]*-*_0.profraw", start, 0) && fnmatch("job[0-9]*-*_0.profraw", start, 0)))
        return (struct span){0};
    return span_of(start, strcspn(start, "-"));
}

/* Each node of a job may have a number of its own for it. */
static bool is_of_job(const struct run *run, struct span tag, const struct stat *status)
{
    return span_starts_with(tag, "job") &&
           run_job_includes(run, strtoull((const char *)tag.data + strlen("job"), NULL, 10),
                            status->st_mtim.tv_sec * NS_PER_SECOND + status->st_mtim.tv_nsec);
}

static void remove_host_profiles(const struct run *run, const char *path, struct span own_tag)
{
    DIR *folder = opendir(path);
    int fd = folder ? dirfd(folder) : -1;

    for (const struct dirent *entry; fd >= 0 && (entry = readdir(folder));) {
        struct span tag = tag_of(entry->d_name);
        struct stat status;

        if (tag.size && !span_equal(tag, own_tag) && fstatat(fd, entry->d_name, &status, 0) == 0 &&
            S_ISREG(status.st_mode) && !is_of_job(run, tag, &status) &&
            unlinkat(fd, entry->d_name, 0) < 0 && errno != ENOENT)
            log_warning("cannot remove %s/%s, which is from an earlier run: %s", path,
                        entry->d_name, strerror(errno));
    }
    if (folder)
        closedir(folder);
}

int begin_run(const char *folder)
{
    const char *verbose = variable("GPUPROF_VERBOSE");
    struct run run = run_find(clock_wall_ns(), variable);
    struct buffer description = {0}, tag = {0};

    log_start("gpuprof-exec",
              verbose && !strcmp(verbose, "0") ? LOG_LEVEL_QUIET : LOG_LEVEL_WARNING);
    run_describe(&run, &description);
    choose_tag(&run, &tag);
    oom_unless(!description.failed && !tag.failed);
    note_device_profiles(&run);
    if (folder)
        remove_host_profiles(&run, folder, buffer_span(&tag));
    printf("%s %s\n", buffer_string(&description), buffer_string(&tag));
    buffer_free(&description);
    buffer_free(&tag);
    return EXIT_SUCCESS;
}
