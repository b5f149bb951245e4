#include "cli/usage.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/log.h"

static const char *command = "";

void usage_set_command(const char *name)
{
    command = name;
}

int usage_error(const char *format, ...)
{
    va_list arguments;
    char text[1024];

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    log_warning("%s; try 'gpuprof %s%s--help'", text, command, *command ? " " : "");
    return EXIT_USAGE;
}

int usage_next_option(int argc, char **argv, const char *letters, const struct option *options)
{
    int option;
    char quiet[32];

    snprintf(quiet, sizeof(quiet), ":%s", letters);
    option = getopt_long(argc, argv, quiet, options, NULL);
    if (option == ':')
        usage_error("%s needs a value", argv[optind - 1]);
    else if (option == '?' && optopt > ' ' && optopt < 127)
        usage_error("unknown option '-%c'", optopt);
    else if (option == '?')
        usage_error("unknown option '%s'", argv[optind - 1]);
    return option == ':' ? '?' : option;
}
