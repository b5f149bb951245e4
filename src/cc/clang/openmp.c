#include "cc/clang/openmp.h"

#include <errno.h>

#include "base/file.h"
#include "cc/clang/devlib.h"
#include "cc/clang/job.h"
#include "cc/clang/kernel_names.h"
#include "cc/clang/loop_counters.h"

void openmp_prepare_front_end(struct command *job)
{
    job_remove(job, "-discard-value-names", 0);
}

int openmp_fix_counters(LLVMModuleRef module, const struct edit_input *input)
{
    (void)input;
    return loop_counters_fix(module);
}

int openmp_run_front_end(struct build *build, struct command *job, const struct command *flags)
{
    struct command first = {0};
    int status = 0;

    /* For AMD GPUs, clang 19's increments are ill-typed until lowered, and cannot be read back. */
    if (build->listing.clang_major < 20 && !strncmp(job_device_triple(job), "amdgcn", 6))
        return 0;
    job_append(&first, job);
    job_append(&first, flags);
    if (job_has(job, "-fopenmp") && job_has(&first, "-fprofile-instrument=clang") &&
        edit_is_possible(job)) {
        openmp_prepare_front_end(&first);
        command_add(&first, "-disable-llvm-passes");
        status = edit_between(build, &first, openmp_fix_counters, NULL, job);
    }
    command_free(&first);
    return status;
}

int openmp_instrument_cpu(struct build *build, struct command *job, const struct command *flags)
{
    int status = openmp_run_front_end(build, job, flags);

    if (!status)
        status = devlib_add(build, job, flags);
    return status ? status : build_run(build, job, NULL);
}

/* The driver always writes the input as "-x LANGUAGE FILE". */
static const char *source_of(const struct command *job)
{
    for (size_t at = job->words.count; at-- > 2;)
        if (!strcmp(job->words.items[at - 2], "-x"))
            return job->words.items[at];
    return "";
}

int openmp_match_profile(struct build *build, const struct command *job, struct command *flags)
{
    const char *host_path = job_value(job, "-fopenmp-host-ir-file-path"), *path = NULL;
    struct span profile = {0}, host_ir = {0};
    struct buffer updated = {0};
    long added = 0;

    /* These are bare flags, with no program before them. */
    for (size_t i = 0; i < flags->words.count; i++)
        if (span_starts_with(span_of_string(flags->words.items[i]), JOB_USE_PROFILE))
            path = flags->words.items[i] + strlen(JOB_USE_PROFILE);
    /* A file that is missing, or no profile, is for the compiler to complain of. */
    if (path && host_path && !file_map(path, &profile) && !file_map(host_path, &host_ir))
        added = kernel_names_update(profile, host_ir, source_of(job), &updated);
    if (added > 0) {
        path = build_temporary(build, ".profdata");
        added = file_overwrite(path, buffer_span(&updated));
        command_addf(flags, JOB_USE_PROFILE "%s", path);
    }
    file_unmap(profile);
    file_unmap(host_ir);
    buffer_free(&updated);
    return added < 0 && added != -EINVAL ? build_fail(path, strerror((int)-added)) : 0;
}
