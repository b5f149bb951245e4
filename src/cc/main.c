/* gpuprof-cc: a compiler launcher with which clang's profile flags reach device code. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "cc/ccache.h"
#include "cc/clang/job.h"
#include "cc/clang/link/ptxas_hook.h"
#include "cc/clang/link/refit.h"
#include "cc/clang/run.h"
#include "src/cli/option_tables.h"

#define EXIT_USAGE 2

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

static int launch(char *const *words)
{
    const char *temporary_folder = getenv("TMPDIR");
    struct build build = {0};
    bool ours;
    int status;

    if (arguments_read(&build.arguments, words))
        return build_fail("cannot read the arguments", strerror(ENOMEM));
    if (job_has(&build.arguments.all, "-###") ||
        (!build.arguments.profiles && !build.arguments.gcov && !refit_is_needed(&build.arguments.all)))
        return become(words);
    if (!strcmp(file_base_name(words[0]), "ccache"))
        return become_ccache(words);

    outlive_signals();
    status = build_plan(&build);
    ours = status || run_is_needed(&build);
    if (ours && !status)
        status = run_jobs(&build, &caught);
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
    if (count > 0 && ptxas_hook_is_called(words[0]))
        return ptxas_hook_run(words);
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
