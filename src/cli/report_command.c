#include "cli/report_command.h"

#include <stdio.h>

#include "base/oom.h"
#include "cli/usage.h"
#include "report/functions.h"
#include "report/report.h"

static const char *const format_names[] = {"text", "html", "lcov", "json"};

/* The first request's -o may come before its -f; later ones follow theirs. */
static int set_format(struct report_options *options, const char *name, bool *given)
{
    enum format format = 0;

    while (strcmp(name, format_names[format]) != 0)
        if (++format == FORMAT_COUNT)
            return usage_error("--format is text, html, lcov or json, not '%s'", name);
    if (*given)
        oom_unless(array_push(&options->requests, (struct request){0}));
    options->requests.items[options->requests.count - 1].format = format;
    *given = true;
    return USAGE_GO_ON;
}

static int set_option(int option, struct report_options *options, struct sources *sources)
{
    struct request *request = &options->requests.items[options->requests.count - 1];
    char *end;

    switch (option) {
    case 'o':
        if (request->path || !*optarg)
            return usage_error("give each --format one -o, after it");
        request->path = optarg;
        return USAGE_GO_ON;
    case 'b':
        oom_unless(array_push(&options->binaries, optarg));
        return USAGE_GO_ON;
    case OPTION_HOST:
    case OPTION_DEVICE:
        options->sides |= option == OPTION_HOST ? SIDE_HOST : SIDE_DEVICE;
        return USAGE_GO_ON;
    case OPTION_DIVERGENCE:
        options->divergence = true;
        return USAGE_GO_ON;
    case OPTION_EARLIER_RUNS:
        options->earlier_runs = true;
        return USAGE_GO_ON;
    case OPTION_FAIL_UNDER:
        options->fail_under = strtod(optarg, &end);
        if (end == optarg || end[*end == '%'] ||
            !(options->fail_under >= 0 && options->fail_under <= 100))
            return usage_error("--fail-under needs a number from 0 to 100, not '%s'", optarg);
        return USAGE_GO_ON;
    case OPTION_REMAP:
        if (!strchr(optarg, '='))
            return usage_error("--remap needs FROM=TO, not '%s'", optarg);
        oom_unless(array_push(&sources->remaps, optarg));
        return USAGE_GO_ON;
    case OPTION_INCLUDE:
        oom_unless(array_push(&sources->includes, optarg));
        return USAGE_GO_ON;
    case OPTION_EXCLUDE:
        oom_unless(array_push(&sources->excludes, optarg));
        return USAGE_GO_ON;
    case OPTION_SYSTEM_HEADERS:
        sources->system_headers = true;
        return USAGE_GO_ON;
    case OPTION_TOP:
        options->top = strtoul(optarg, &end, 10);
        if (*optarg < '0' || *optarg > '9' || *end)
            return usage_error("--top needs a whole number, not '%s'", optarg);
        return USAGE_GO_ON;
    case 'h':
        fputs(REPORT_HELP, stdout);
        return EXIT_SUCCESS;
    default:
        return EXIT_USAGE;
    }
}

static int check(struct report_options *options)
{
    size_t printed = 0;

    if (!*options->paths)
        return usage_error("name a folder of profiles");
    for (size_t i = 0; i < options->requests.count; i++) {
        struct request *request = &options->requests.items[i];

        if (request->path && !strcmp(request->path, "-"))
            request->path = NULL;
        if (request->format == FORMAT_HTML && !request->path)
            return usage_error("--format html needs a folder: add -o FOLDER");
        if (options->divergence &&
            (request->format == FORMAT_HTML || request->format == FORMAT_LCOV))
            return usage_error("--divergence is reported as text or json");
        if (!request->path && printed++)
            return usage_error("only one format can go to standard output: add -o");
    }
    if (options->divergence && (options->fail_under >= 0 || options->sides & SIDE_HOST))
        return usage_error("--divergence does not go with --fail-under or --host");
    if (!options->sides)
        options->sides = options->divergence ? SIDE_DEVICE : SIDE_HOST | SIDE_DEVICE;
    return USAGE_GO_ON;
}

static int parse(int argc, char **argv, struct report_options *options, struct sources *sources)
{
    static const struct option long_options[] = REPORT_OPTIONS;
    bool format_given = false;
    int status = USAGE_GO_ON;

    options->top = 10;
    options->fail_under = -1;
    oom_unless(array_push(&options->requests, (struct request){0}));
    for (int option; status == USAGE_GO_ON &&
                     (option = usage_next_option(argc, argv, REPORT_LETTERS, long_options)) != -1;)
        status = option == 'f' ? set_format(options, optarg, &format_given)
                               : set_option(option, options, sources);
    options->paths = argv + optind;
    return status == USAGE_GO_ON ? check(options) : status;
}

int report_main(int argc, char **argv)
{
    struct report_options options = {0};
    struct sources sources = {0};
    int status = parse(argc, argv, &options, &sources);

    if (status == USAGE_GO_ON)
        status = report_run(&options, &sources);
    sources_free(&sources);
    free(options.requests.items);
    free(options.binaries.items);
    return status;
}
