#include "cli/report_command.h"

#include <stdio.h>

#include "base/log.h"
#include "base/oom.h"
#include "cli/usage.h"
#include "report/report.h"
#include "report/side.h"

static const char *const format_names[FORMAT_COUNT] = {"text",      "html", "lcov",
                                                       "cobertura", "json", "llvm-html"};

/* The first request's -o may come before its -f; later ones follow theirs. */
static int set_format(struct report_options *options, const char *name, bool *given)
{
    enum format format = 0;

    while (strcmp(name, format_names[format]) != 0)
        if (++format == FORMAT_COUNT)
            return usage_error(
                "--format is text, html, lcov, cobertura, json or llvm-html, not '%s'", name);
    if (*given)
        oom_unless(array_push(&options->requests, (struct request){0}));
    options->requests.items[options->requests.count - 1].format = format;
    *given = true;
    return USAGE_GO_ON;
}

static int set_percent(const char *option, double *percent)
{
    char *end;

    *percent = strtod(optarg, &end);
    if (end == optarg || end[*end == '%'] || !(*percent >= 0 && *percent <= 100))
        return usage_error("%s needs a number from 0 to 100, not '%s'", option, optarg);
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
    case OPTION_EXACT:
        options->exact = true;
        return USAGE_GO_ON;
    case OPTION_PER_PROGRAM:
        options->per_program = true;
        return USAGE_GO_ON;
    case OPTION_FAIL_UNDER:
        return set_percent("--fail-under", &options->fail_under);
    case OPTION_FAIL_UNDER_BRANCHES:
        return set_percent("--fail-under-branches", &options->fail_under_branches);
    case OPTION_SOURCE:
        oom_unless(array_push(&options->source_folders, optarg));
        return USAGE_GO_ON;
    case OPTION_CHANGED:
        options->changed_since = optarg;
        return *optarg ? USAGE_GO_ON : usage_error("--changed needs a branch or a commit");
    case OPTION_RELATIVE_TO:
        options->relative_to = optarg;
        return USAGE_GO_ON;
    case OPTION_REMAP:
        if (!strchr(optarg, '='))
            return usage_error("--remap needs FROM=TO, not '%s'", optarg);
        oom_unless(array_push(&sources->remaps, optarg));
        if (!options->relative_to && strchr(optarg, '=')[1] != '/')
            options->relative_to = ".";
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
        if (format_is_folder(request->format) && !request->path)
            return usage_error("--format %s needs a folder: add -o FOLDER",
                               format_names[request->format]);
        if (options->divergence && request->format != FORMAT_TEXT && request->format != FORMAT_JSON)
            return usage_error("--divergence is reported as text or json");
        if (!request->path && printed++)
            return usage_error("only one format can go to standard output: add -o");
    }
    if (options->divergence && (report_has_gate(options) || options->sides & SIDE_HOST))
        return usage_error("--divergence does not go with --fail-under or --host");
    if (!options->sides)
        options->sides = options->divergence ? SIDE_DEVICE : SIDE_HOST | SIDE_DEVICE;
    return USAGE_GO_ON;
}

static void hint_at_format(const char *path)
{
    static const struct {
        const char *suffix;
        enum format format;
    } usual[] = {{".html", FORMAT_HTML}, {".htm", FORMAT_HTML},      {".info", FORMAT_LCOV},
                 {".lcov", FORMAT_LCOV}, {".xml", FORMAT_COBERTURA}, {".json", FORMAT_JSON}};

    for (size_t i = 0; path && i < COUNT_OF(usual); i++)
        if (span_ends_with(span_of_string(path), usual[i].suffix))
            log_warning("writing text to %s; -f %s chooses the format that its name suggests%s",
                        path, format_names[usual[i].format],
                        format_is_folder(usual[i].format) ? ", and takes a folder" : "");
}

static int parse(int argc, char **argv, struct report_options *options, struct sources *sources)
{
    static const struct option long_options[] = REPORT_OPTIONS;
    bool format_given = false;
    int status = USAGE_GO_ON;

    options->top = 10;
    options->fail_under = options->fail_under_branches = -1;
    oom_unless(array_push(&options->requests, (struct request){0}));
    for (int option; status == USAGE_GO_ON &&
                     (option = usage_next_option(argc, argv, REPORT_LETTERS, long_options)) != -1;)
        status = option == 'f' ? set_format(options, optarg, &format_given)
                               : set_option(option, options, sources);
    options->paths = argv + optind;
    if (status == USAGE_GO_ON)
        status = check(options);
    if (status == USAGE_GO_ON && !format_given)
        hint_at_format(options->requests.items[0].path);
    return status;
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
    free(options.source_folders.items);
    return status;
}
