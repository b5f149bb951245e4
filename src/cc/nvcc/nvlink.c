#include "cc/nvcc/nvlink.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/oom.h"
#include "cc/shared/launch.h"
#include "cc/shared/link.h"
#include "cc/shared/twin.h"

struct device_link {
    struct workplace *workplace;
    const char *output;
    struct command job; /* With copies of the inputs, in which the twins have taken their places. */
    struct set sources;
};

static int copy_with_twins(size_t word, struct span bytes, void *context)
{
    struct device_link *link = context;
    struct buffer contents = {0};
    struct span rest = bytes;
    const char *path;
    struct twin twin;
    char name[32];
    int error = 0;

    while (!error && twin_next(&rest, &twin)) {
        buffer_append(&contents, bytes.data + contents.size,
                      twin.whole.data - bytes.data - contents.size);
        error = twin_replace(&twin, twin.twin, &contents) ? buffer_status(&contents) : -EFBIG;
        oom_unless(set_add(&link->sources, span_of_string(twin.label.source)) >= 0);
    }
    buffer_append_span(&contents, rest);
    snprintf(name, sizeof(name), "%zu", word);
    path = workplace_path(link->workplace, link->output, name,
                          span_starts_with(bytes, "!<") ? ".a" : ".o");
    command_set_word(&link->job, word, path);
    oom_unless(!link->job.failed && !contents.failed);
    if (!error)
        error = file_overwrite(path, buffer_span(&contents));
    buffer_free(&contents);
    file_unmap(bytes);
    return error;
}

int nvlink_run(struct workplace *workplace, const struct command *job)
{
    struct device_link link = {workplace, .output = nvcc_job_value(job, "-o")};
    struct buffer messages = {0};
    bool linked = false;
    int error;

    command_append(&link.job, job);
    oom_unless(!link.job.failed);
    error = link.output ? link_each_input(job, copy_with_twins, &link) : 0;
    if (!error && link.sources.members.count && !command_run(&link.job, NULL, &messages)) {
        linked = !link_may_recurse(link.output);
        for (size_t i = 0; !linked && i < link.sources.members.count; i++)
            log_warning(LINK_RECURSION_FORMAT, set_string(&link.sources, i));
    }
    if (linked)
        file_write_all(STDERR_FILENO, buffer_span(&messages));
    command_free(&link.job);
    set_free(&link.sources);
    buffer_free(&messages);
    if (error)
        return launch_fail("cannot copy the inputs of nvlink", strerror(-error));
    return linked ? 0 : launch_become(job->words.items);
}
