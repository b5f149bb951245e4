#include "cc/nvcc/plain.h"

#include "base/file.h"
#include "base/oom.h"
#include "cc/nvcc/front_end.h"
#include "cc/shared/launch.h"

static void add_target(struct plain_build *plain, struct workplace *workplace, const char *ptx,
                       struct target target)
{
    oom_unless(!target.options.failed);
    target.cubin_path =
        workplace_path(workplace, ptx, nvcc_job_value(&target.options, "-arch"), ".plain.cubin");
    oom_unless(array_push(&plain->targets, target));
}

static bool assembles(const struct command *job, const char *ptx)
{
    const char *input = nvcc_job_input(job), *architecture = nvcc_job_value(job, "-arch");

    return nvcc_job_runs(job, "ptxas") && input && !strcmp(input, ptx) && architecture &&
           span_starts_with(span_of_string(architecture), "sm_");
}

/* The listing's temporary files have other names, but an architecture's jobs are the same. */
static const char *listed_ptx(const struct nvcc_listing *listing, const char *architecture)
{
    for (size_t i = 0; i < listing->jobs.count; i++) {
        const struct command *job = &listing->jobs.items[i];
        const char *own = nvcc_job_value(job, "-arch");

        if (nvcc_job_runs(job, "cicc") && own && !strcmp(own, architecture))
            return nvcc_job_value(job, "-o");
    }
    return NULL;
}

static void find_targets(struct plain_build *plain, struct workplace *workplace,
                         const struct command *cicc)
{
    const char *architecture = nvcc_job_value(cicc, "-arch"), *ptx = nvcc_job_value(cicc, "-o");
    const char *listed = listed_ptx(&workplace->listing, architecture);
    struct target own = {0};

    for (size_t i = 0; listed && i < workplace->listing.jobs.count; i++) {
        const struct command *job = &workplace->listing.jobs.items[i];
        struct target target = {.is_wanted = true};

        if (!assembles(job, listed))
            continue;
        for (size_t at = 0; at < job->words.count; at++)
            if (job->words.items[at] == nvcc_job_input(job))
                at += 2;
            else
                command_add(&target.options, job->words.items[at]);
        add_target(plain, workplace, ptx, target);
    }
    if (plain->targets.count)
        return;
    command_add(&own.options, "ptxas");
    command_addf(&own.options, "-arch=sm%s", strchrnul(architecture, '_'));
    if (command_has(cicc, "--device-c"))
        command_add(&own.options, "--compile-only");
    if (nvcc_job_value(cicc, "-maxreg"))
        command_addf(&own.options, "-maxrregcount=%s", nvcc_job_value(cicc, "-maxreg"));
    add_target(plain, workplace, ptx, own);
}

static void compile(struct plain_build *plain)
{
    int status = command_run(&plain->cicc, NULL, NULL);

    if (status < 0)
        status = launch_cannot_start(plain->cicc.words.items[0], status);
    else if (!status && (status = file_read(plain->ptx_path, &plain->ptx)))
        status = launch_fail(plain->ptx_path, strerror(-status));
    plain->status = status;
    plain->is_compiled = true;
}

static void assemble(const struct plain_build *plain, struct target *target)
{
    struct command job = {0};

    command_append(&job, &target->options);
    command_add_all(&job, plain->ptx_path, "-o", target->cubin_path, NULL);
    target->status = command_run(&job, NULL, &target->messages);
    if (!target->status)
        target->status = file_read(target->cubin_path, &target->cubin);
    command_free(&job);
}

static void *build(void *context)
{
    struct plain_build *plain = context;

    if (!plain->is_compiled) {
        plain->status = front_end_run(&plain->front_end);
        plain->front_end_state = plain->status ? FRONT_END_FAILED : FRONT_END_SUCCEEDED;
    }
    if (!plain->is_compiled && !plain->status)
        compile(plain);
    for (size_t i = 0; !plain->status && i < plain->targets.count; i++)
        assemble(plain, &plain->targets.items[i]);
    return NULL;
}

void plain_build_start(struct plain_build *plain, struct workplace *workplace,
                       const struct command *cicc)
{
    const char *output = nvcc_job_value(cicc, "-o");

    plain->ptx_path = workplace_path(workplace, output, "plain", ".ptx");
    for (size_t i = 0; i < cicc->words.count; i++)
        command_add(&plain->cicc,
                    cicc->words.items[i] == output ? plain->ptx_path : cicc->words.items[i]);
    find_targets(plain, workplace, cicc);
    if (plain->front_end.words.count) {
        plain->front_end_state = FRONT_END_RUNNING;
    } else if (command_has(cicc, NVCC_MAKE_IDENTIFIER)) {
        /* cicc saves it only together with a stub, which -ptx does not ask for. */
        if (!nvcc_job_value(cicc, "--stub_file_name"))
            command_add_all(&plain->cicc, "--stub_file_name",
                            workplace_path(workplace, output, "plain", ".stub.c"), NULL);
        compile(plain);
    }
    plain->is_running = !pthread_create(&plain->thread, NULL, build, plain);
    if (!plain->is_running)
        build(plain);
}

bool plain_build_wait(struct plain_build *plain)
{
    bool succeeded = true;

    if (plain->is_running)
        pthread_join(plain->thread, NULL);
    plain->is_running = false;
    for (size_t i = 0; i < plain->targets.count; i++)
        succeeded &= !plain->targets.items[i].status;
    return succeeded && !plain->status;
}

void plain_build_free(struct plain_build *plain)
{
    plain_build_wait(plain);
    for (size_t i = 0; i < plain->targets.count; i++) {
        command_free(&plain->targets.items[i].options);
        buffer_free(&plain->targets.items[i].cubin);
        buffer_free(&plain->targets.items[i].messages);
    }
    free(plain->targets.items);
    command_free(&plain->front_end);
    command_free(&plain->cicc);
    buffer_free(&plain->ptx);
}
