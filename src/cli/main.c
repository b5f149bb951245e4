#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "base/log.h"
#include "cli/cli.h"

static const struct subcommand {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary; /* NULL for those that only other programs run. */
} subcommands[] = {
    {"report", report_main, "show coverage, hot spots or divergence"},
    {"merge", merge_main, "make one indexed profile, as -fprofile-use reads"},
    {"inspect", inspect_main, "list the device images of a binary, or the counts of a profile"},
    {"doctor", doctor_main, "check what works on this machine"},
    {"demangle", demangle_main, NULL},
    {"rescue", rescue_main, NULL},
    {"strict", strict_main, NULL},
};

static const struct subcommand *current;

int cli_bad_usage(const char *format, ...)
{
    va_list arguments;
    char text[1024];

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    log_warning("%s; try 'gpuprof %s%s--help'", text, current ? current->name : "",
                current ? " " : "");
    return EXIT_USAGE;
}

int cli_next_option(int argc, char **argv, const char *letters, const struct option *options)
{
    int option;
    char quiet[32];

    snprintf(quiet, sizeof(quiet), ":%s", letters);
    option = getopt_long(argc, argv, quiet, options, NULL);
    if (option == ':')
        cli_bad_usage("%s needs a value", argv[optind - 1]);
    else if (option == '?' && optopt > ' ' && optopt < 127)
        cli_bad_usage("unknown option '-%c'", optopt);
    else if (option == '?')
        cli_bad_usage("unknown option '%s'", argv[optind - 1]);
    return option == ':' ? '?' : option;
}

void cli_out_of_memory(void)
{
    log_warning("out of memory");
    exit(EXIT_FAILURE);
}

static int show_help(void)
{
    puts("Usage: gpuprof COMMAND [ARGUMENT]...\n"
         "Coverage reports and PGO profiles for GPU code.\n");
    for (size_t i = 0; i < COUNT_OF(subcommands); i++)
        if (subcommands[i].summary)
            printf("  %-9s %s\n", subcommands[i].name, subcommands[i].summary);
    puts("\n'gpuprof COMMAND --help' lists a command's options. Build with gpuprof-cc and run\n"
         "with gpuprof-exec to get profiles.");
    return EXIT_SUCCESS;
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2)
        return cli_bad_usage("no command given");
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help"))
        return show_help();
    if (!strcmp(argv[1], "--version")) {
        puts(PACKAGE_STRING);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < COUNT_OF(subcommands); i++) {
        if (!strcmp(argv[1], subcommands[i].name)) {
            current = &subcommands[i];
            return current->run(argc - 1, argv + 1);
        }
    }
    return cli_bad_usage("unknown command '%s'", argv[1]);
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
