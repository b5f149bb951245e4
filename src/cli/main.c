#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "base/log.h"
#include "cli/doctor_command.h"
#include "cli/inspect_command.h"
#include "cli/merge_command.h"
#include "cli/report_command.h"
#include "cli/usage.h"
#include "report/function_name.h"
#include "supervise/begin.h"
#include "supervise/rescue.h"
#include "supervise/strict.h"

static int demangle_main(int argc, char **argv)
{
    (void)argc;
    (void)argv;
    demangle_lines();
    return EXIT_SUCCESS;
}

static int begin_main(int argc, char **argv)
{
    if (argc < 2 || argc > 3 || strcmp(argv[1], "--") != 0)
        return usage_error("this command is for gpuprof-exec");
    return begin_run(argv[2]);
}

static int supervise(int (*run)(char **command), int argc, char **argv)
{
    if (argc < 3 || strcmp(argv[1], "--") != 0)
        return usage_error("this command is for gpuprof-exec --%s", argv[0]);
    return run(argv + 2);
}

static int rescue_main(int argc, char **argv)
{
    return supervise(rescue_run, argc, argv);
}

static int strict_main(int argc, char **argv)
{
    return supervise(strict_run, argc, argv);
}

/* Each takes its own name as argv[0], and returns the exit status. */
static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
} subcommands[] = {
    {"report", report_main},
    {"merge", merge_main},
    {"inspect", inspect_main},
    {"doctor", doctor_main},
    /* Only other programs run these. */
    {"begin", begin_main},
    {"demangle", demangle_main},
    {"rescue", rescue_main},
    {"strict", strict_main},
};

static int dispatch(int argc, char **argv)
{
    if (argc < 2)
        return usage_error("no command given");
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help"))
        return fputs(GPUPROF_HELP, stdout) < 0;
    if (!strcmp(argv[1], "--version")) {
        puts(PACKAGE_STRING);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < COUNT_OF(subcommands); i++) {
        if (!strcmp(argv[1], subcommands[i].name)) {
            usage_set_command(argv[1]);
            return subcommands[i].run(argc - 1, argv + 1);
        }
    }
    return usage_error("unknown command '%s'", argv[1]);
}

int main(int argc, char **argv)
{
    int status;

    log_start("gpuprof", LOG_LEVEL_WARNING);
    status = dispatch(argc, argv);
    if (fflush(stdout) || ferror(stdout)) {
        log_warning("cannot write to standard output: %s", strerror(errno));
        return EXIT_FAILURE;
    }
    return status;
}
