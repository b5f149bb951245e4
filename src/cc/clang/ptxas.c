#include "cc/clang/ptxas.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "cc/clang/job.h"

static struct command *find_reader(const struct listing *listing, const char *ptx)
{
    for (size_t i = 0; i < listing->jobs.count; i++)
        if (command_has(&listing->jobs.items[i], "--gpu-name") &&
            command_has(&listing->jobs.items[i], ptx))
            return &listing->jobs.items[i];
    return NULL;
}

static bool has_same_value(const struct command *a, const struct command *b, const char *option)
{
    return job_value(a, option) && job_value(b, option) &&
           !strcmp(job_value(a, option), job_value(b, option));
}

static int find_unwanted_job(struct build *build, const struct command *compiler_job,
                             struct ptxas *ptxas)
{
    struct listing listing = {0};
    struct buffer program = {0};
    int status = build_plan_objects(build, &listing);

    ptxas->input = build_temporary(build, ".ptx");
    for (size_t i = 0; !status && !ptxas->job.words.count && i < listing.jobs.count; i++) {
        const struct command *twin = &listing.jobs.items[i], *job;

        if (has_same_value(twin, compiler_job, "-target-cpu") && job_output(twin) &&
            (job = find_reader(&listing, job_output(twin))) &&
            !process_find_program(job->words.items[0], &program)) {
            command_append(&ptxas->job, job);
            job_replace(&ptxas->job, job_output(twin), ptxas->input);
        }
    }
    if (!status && !ptxas->job.words.count)
        log_warning("%s: without ptxas, kernels may get more registers or stack than they have "
                    "without counters; name the CUDA toolkit with --cuda-path",
                    job_value(compiler_job, "-main-file-name"));
    listing_free(&listing);
    buffer_free(&program);
    return status;
}

int ptxas_find(struct build *build, const struct command *compiler_job, struct ptxas *ptxas)
{
    struct command *job = find_reader(&build->listing, job_output(compiler_job));
    int status = 0;

    *ptxas = (struct ptxas){.input = job_output(compiler_job)};
    if (job) {
        buffer_append_string(&ptxas->output, job_output(job));
        ptxas->job = *job;
        *job = (struct command){0};
    } else {
        status = find_unwanted_job(build, compiler_job, ptxas);
    }
    if (ptxas->job.words.count)
        job_set_value(&ptxas->job, "--output-file", build_temporary(build, ".cubin"));
    return status;
}

void ptxas_free(struct ptxas *ptxas)
{
    command_free(&ptxas->job);
    buffer_free(&ptxas->output);
    buffer_free(&ptxas->cubin);
    buffer_free(&ptxas->messages);
}

int ptxas_run(struct build *build, struct ptxas *ptxas, struct span text, struct fault *fault)
{
    const char *said;
    int error = file_overwrite(ptxas->input, text);

    buffer_truncate(&ptxas->cubin, 0);
    buffer_truncate(&ptxas->messages, 0);
    if (error)
        return error;
    ptxas->status = build_try(build, &ptxas->job, &ptxas->messages);
    said = buffer_string(&ptxas->messages);
    if (ptxas->status)
        return fault_set(fault, ENOEXEC, "ptxas fails: %.*s", (int)strcspn(said, "\n"), said);
    return file_read(job_output(&ptxas->job), &ptxas->cubin);
}

int ptxas_fail(struct build *build, const struct ptxas *ptxas)
{
    return build_report_failure(build, &ptxas->job, ptxas->status, &ptxas->messages);
}

int ptxas_deliver(const struct ptxas *ptxas, const char *ptx_path, struct span text,
                  struct span cubin)
{
    int error = ptxas->output.failed ? -ENOMEM : launch_write(ptx_path, text);

    if (error || !ptxas->output.size)
        return error;
    file_write_all(STDERR_FILENO, buffer_span(&ptxas->messages));
    return launch_write(buffer_string(&ptxas->output), cubin);
}
