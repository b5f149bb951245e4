/* gpuprof-cc: a compiler launcher with which clang's and nvcc's profile flags reach device code. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/log.h"
#include "cc/ccache.h"
#include "cc/nvcc/run.h"
#include "cc/nvcc/tools.h"
#include "cc/nvcc/workplace.h"
#include "cc/shared/launch.h"
#include "src/cli/option_tables.h"

#ifdef HAVE_LLVM
#include "cc/clang/job.h"
#include "cc/clang/link/ptxas_hook.h"
#include "cc/clang/link/refit.h"
#include "cc/clang/run.h"
#endif

#define EXIT_USAGE 2

static int become_ccache(const char *ccache, char *const *words)
{
    int error = ccache_prepare(ccache);

    return error ? launch_fail("cannot set ccache up", strerror(-error)) : launch_become(words);
}

static int launch_nvcc(char *const *words)
{
    struct nvcc_arguments arguments;
    char *ccache = ccache_find(words[0]);
    int status;

    nvcc_arguments_read(&arguments, words);
    if (!arguments.coverage && !arguments.pgo_flag.size && !arguments.host_pgo_flag.size)
        status = launch_become(words);
    else if (ccache && arguments.coverage && !arguments.pgo_flag.size)
        status = become_ccache(ccache, arguments.words.words.items);
    else
        status = nvcc_run(&arguments);
    nvcc_arguments_free(&arguments);
    free(ccache);
    return status;
}

#ifdef HAVE_LLVM
static int launch_other(char *const *words)
{
    const char *temporary_folder = getenv("TMPDIR");
    const volatile sig_atomic_t *stopped;
    struct build build = {0};
    bool ours;
    int status;

    if (arguments_read(&build.arguments, words))
        return launch_fail("cannot read the arguments", strerror(ENOMEM));
    if (command_has(&build.arguments.all, "-###") ||
        (!build.arguments.profiles && !build.arguments.gcov &&
         !refit_is_needed(&build.arguments.all)))
        return launch_become(words);
    if (!strcmp(file_base_name(words[0]), "ccache"))
        return become_ccache(words[0], words);

    stopped = launch_outlive_signals();
    status = build_plan(&build);
    ours = status || run_is_needed(&build);
    if (ours && !status)
        status = run_jobs(&build, stopped);
    build_free(&build);
    launch_die_of_signal();
    if (ours)
        return status;
    if (temporary_folder)
        setenv("TMPDIR", temporary_folder, 1);
    else
        unsetenv("TMPDIR");
    return launch_become(words);
}
#else
static int launch_other(char *const *words)
{
    static const char *const flags[] = {"-fprofile-instr-", "-fprofile-generate", "-fprofile-use",
                                        "-fcs-profile-generate"};

    for (char *const *word = words; *word; word++)
        for (size_t i = 0; i < COUNT_OF(flags); i++)
            if (span_starts_with(span_of_string(*word), flags[i]))
                return launch_fail(words[0],
                                   "this gpuprof-cc was built for nvcc alone: for clang, install "
                                   "LLVM's headers (Debian: llvm-22-dev) and build gpuprof again");
    return launch_become(words);
}
#endif

int main(int count, char **words)
{
    log_start("gpuprof-cc", LOG_LEVEL_WARNING);
    if (workplace_is_tool(words[0]))
        return nvcc_tools_run(words);
#ifdef HAVE_LLVM
    if (ptxas_hook_is_called(words[0]))
        return ptxas_hook_run(words);
#endif
    if (count > 1 && (!strcmp(words[1], "--help") || !strcmp(words[1], "-h")))
        return fputs(GPUPROF_CC_HELP, stdout) < 0;
    if (count > 1 && !strcmp(words[1], "--version"))
        return puts("gpuprof-cc " PACKAGE_VERSION) < 0;
    if (count < 2 || words[1][0] == '-') {
        fputs(GPUPROF_CC_HELP, stderr);
        return EXIT_USAGE;
    }
    return nvcc_arguments_match(words + 1) ? launch_nvcc(words + 1) : launch_other(words + 1);
}
