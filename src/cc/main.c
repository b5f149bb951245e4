/* gpuprof-cc: a compiler launcher with which clang's profile flags reach device code. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "cc/ccache.h"
#include "cc/clang/amd.h"
#include "cc/clang/collector.h"
#include "cc/clang/job.h"
#include "cc/clang/nvptx.h"
#include "cc/clang/openmp.h"
#include "cc/clang/profile_use.h"
#include "src/cli/option_tables.h"

#define EXIT_USAGE 2

/* How to make a device's compiler job count. `flags` ask for instrumentation. */
static const struct target {
    const char *triple_prefix;
    int (*instrument)(struct build *build, struct command *job, const struct command *flags);
} targets[] = {
    {"nvptx64", nvptx_instrument},
    {"amdgcn", amd_instrument},
    {"x86_64", openmp_instrument_cpu},
    {"aarch64", openmp_instrument_cpu},
};

static volatile sig_atomic_t caught;

static void note_signal(int number)
{
    caught = number;
}

/* The running job gets a terminal's signals too. Once it has ended, we clean up and die of ours. */
static void outlive_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};

    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (signal(numbers[i], note_signal) == SIG_IGN)
            signal(numbers[i], SIG_IGN);
}

static int become(char *const *words)
{
    execvp(words[0], words);
    log_warning("%s: %s", words[0], strerror(errno));
    return errno == ENOENT ? 127 : 126;
}

static int become_ccache(char *const *words)
{
    int error = ccache_prepare(words[0]);

    return error ? build_fail("cannot set ccache up", strerror(-error)) : become(words);
}

static const struct target *find_target(const char *triple)
{
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (span_starts_with(span_of_string(triple), targets[i].triple_prefix))
            return &targets[i];
    return NULL;
}

static int run_device_job(struct build *build, struct command *job)
{
    const struct target *target = find_target(job_device_triple(job));
    struct command flags = {0};
    int status = build_profile_flags(build, job, &flags);

    if (!status)
        status = openmp_match_profile(build, job, &flags);
    /* The driver passes these on for some devices and not for others: start from none. */
    job_remove(job, "-fprofile-", 0);
    job_remove(job, "-fcoverage-", 0);
    profile_use_add_guards(job, &flags);
    if (!status && !job_joined_value(&flags, "-fprofile-instrument=")) {
        status = profile_use_compile(build, job, &flags);
    } else if (!status) {
        status = target ? target->instrument(build, job, &flags)
                        : build_fail(job_device_triple(job), "this target cannot be instrumented");
    }
    command_free(&flags);
    return status;
}

static int run_jobs(struct build *build)
{
    int status = 0;

    file_write_all(STDERR_FILENO, buffer_span(&build->listing.diagnostics));
    for (size_t i = 0; i < build->listing.jobs.count && !status && !caught; i++) {
        struct command *job = &build->listing.jobs.items[i];

        if (!job->words.count)
            continue;
        if (job_device_triple(job))
            status = run_device_job(build, job);
        else if (collector_in_job(build, job))
            status = collector_run_without(build, job);
        else
            status = build_run(build, job, NULL);
    }
    return status;
}

static bool needs_us(const struct build *build)
{
    for (size_t i = 0; i < build->listing.jobs.count; i++)
        if (job_device_triple(&build->listing.jobs.items[i]) ||
            collector_in_job(build, &build->listing.jobs.items[i]))
            return true;
    return false;
}

static int launch(char *const *words)
{
    const char *temporary_folder = getenv("TMPDIR");
    struct build build = {0};
    bool ours;
    int status;

    if (arguments_read(&build.arguments, words))
        return build_fail("cannot read the arguments", strerror(ENOMEM));
    if (!build.arguments.profiles || job_has(&build.arguments.all, "-###"))
        return become(words);
    if (!strcmp(file_base_name(words[0]), "ccache"))
        return become_ccache(words);

    outlive_signals();
    status = build_plan(&build);
    ours = status || needs_us(&build);
    if (ours && !status)
        status = run_jobs(&build);
    build_free(&build);
    if (caught) {
        signal(caught, SIG_DFL);
        raise(caught);
    }
    if (ours)
        return status;
    if (temporary_folder)
        setenv("TMPDIR", temporary_folder, 1);
    else
        unsetenv("TMPDIR");
    return become(words);
}

int main(int count, char **words)
{
    log_start("gpuprof-cc", LOG_LEVEL_WARNING);
    if (count > 1 && (!strcmp(words[1], "--help") || !strcmp(words[1], "-h")))
        return fputs(GPUPROF_CC_HELP, stdout) < 0;
    if (count > 1 && !strcmp(words[1], "--version"))
        return puts("gpuprof-cc " PACKAGE_VERSION) < 0;
    if (count < 2 || words[1][0] == '-') {
        fputs(GPUPROF_CC_HELP, stderr);
        return EXIT_USAGE;
    }
    return launch(words + 1);
}
