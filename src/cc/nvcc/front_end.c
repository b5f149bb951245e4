#include "cc/nvcc/front_end.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/oom.h"
#include "cc/shared/launch.h"
#include "cc/source/host_stubs.h"

int front_end_exempt_stubs(const char *path)
{
    struct buffer text = {0}, changed = {0};
    int status = path && !file_read(path, &text) && host_stubs_exempt(buffer_span(&text), &changed)
                     ? launch_write_or_fail(path, buffer_span(&changed))
                     : 0;

    buffer_free(&text);
    buffer_free(&changed);
    return status;
}

int front_end_run(const struct command *job)
{
    int status = job->words.count ? command_run(job, NULL, NULL) : 0;

    if (status < 0)
        return launch_cannot_start(job->words.items[0], status);
    return status ? status : front_end_exempt_stubs(nvcc_job_value(job, "--gen_c_file_name"));
}

/* All jobs of one source name the same file for its identifier. */
static const char *deferred_path(struct workplace *workplace, const struct command *job)
{
    const char *identifier = nvcc_job_value(job, NVCC_IDENTIFIER_FILE);

    return identifier ? workplace_path(workplace, identifier, "cudafe++", ".job") : NULL;
}

/* Whether only a preprocessor runs between each cudafe++ and a cicc, one after the other. */
static bool cicc_follows(const struct nvcc_listing *listing)
{
    for (size_t i = 0; i < listing->jobs.count; i++)
        if (nvcc_job_runs(&listing->jobs.items[i], "cudafe++") &&
            !(i + 2 < listing->jobs.count && command_has(&listing->jobs.items[i + 1], "-E") &&
              nvcc_job_runs(&listing->jobs.items[i + 2], "cicc")))
            return false;
    return !listing->is_parallel;
}

int front_end_run_or_defer(struct workplace *workplace, const struct command *job)
{
    const char *path = deferred_path(workplace, job);
    struct buffer words = {0};
    int error;

    if (!path || !command_has(job, NVCC_MAKE_IDENTIFIER) || !cicc_follows(&workplace->listing) ||
        !workplace_stands_in_for_cicc(workplace))
        return front_end_run(job);
    for (size_t i = 0; i < job->words.count; i++)
        buffer_append(&words, job->words.items[i], strlen(job->words.items[i]) + 1);
    oom_unless(!words.failed);
    error = file_overwrite(path, buffer_span(&words));
    buffer_free(&words);
    return error ? launch_fail(path, strerror(-error)) : 0;
}

int front_end_take_deferred(struct workplace *workplace, const struct command *cicc,
                            struct command *job)
{
    const char *path = deferred_path(workplace, cicc);
    struct buffer words = {0};
    int error = path ? file_read(path, &words) : -ENOENT;

    if (!error && unlink(path))
        error = -errno;
    for (size_t at = 0; !error && at < words.size; at += strlen(buffer_string(&words) + at) + 1)
        command_add(job, buffer_string(&words) + at);
    oom_unless(!job->failed);
    buffer_free(&words);
    return error && error != -ENOENT ? launch_fail(path, strerror(-error)) : 0;
}
