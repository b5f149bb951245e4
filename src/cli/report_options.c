#include <stdio.h>

#include "cli/catalog.h"
#include "cli/cli.h"
#include "cli/report.h"

static const char help[] =
    "Usage: gpuprof report [OPTION]... PATH...\n"
    "Report on the profiles in each PATH: a folder, a .profraw, or a program or library.\n"
    "\n"
    "  -f, --format FORMAT       text (the default), html, lcov or json\n"
    "  -o, --output PATH         a file, or for html a folder; repeat -f and -o for several\n"
    "  -b, --binary PATH         a program, a library or a build folder: gives the host's lines,\n"
    "                            and code that never ran [default: found from the host profiles]\n"
    "      --host, --device      only this side's code\n"
    "      --divergence          rank lines by lanes wasted (text or json)\n"
    "      --fail-under PERCENT  exit with status 3 if line coverage is lower\n"
    "      --remap FROM=TO       sources built under FROM are under TO here\n"
    "      --include GLOB        show only these source files\n"
    "      --exclude GLOB        hide these source files\n"
    "      --system-headers      show system, CUDA and ROCm headers too\n"
    "      --top N               how many hot functions and lines to list [default: 10]\n"
    "  -h, --help                show this help\n";

static const char *const format_names[] = {"text", "html", "lcov", "json"};

enum {
    OPTION_HOST = 256,
    OPTION_DEVICE,
    OPTION_DIVERGENCE,
    OPTION_FAIL_UNDER,
    OPTION_REMAP,
    OPTION_INCLUDE,
    OPTION_EXCLUDE,
    OPTION_SYSTEM_HEADERS,
    OPTION_TOP,
};

static const struct option long_options[] = {
    {"format", required_argument, NULL, 'f'},
    {"output", required_argument, NULL, 'o'},
    {"binary", required_argument, NULL, 'b'},
    {"host", no_argument, NULL, OPTION_HOST},
    {"device", no_argument, NULL, OPTION_DEVICE},
    {"divergence", no_argument, NULL, OPTION_DIVERGENCE},
    {"fail-under", required_argument, NULL, OPTION_FAIL_UNDER},
    {"remap", required_argument, NULL, OPTION_REMAP},
    {"include", required_argument, NULL, OPTION_INCLUDE},
    {"exclude", required_argument, NULL, OPTION_EXCLUDE},
    {"system-headers", no_argument, NULL, OPTION_SYSTEM_HEADERS},
    {"top", required_argument, NULL, OPTION_TOP},
    {"help", no_argument, NULL, 'h'},
    {0},
};

/* The first product's -o may come before its -f; later ones follow theirs. */
static int set_format(struct report_options *options, const char *name, bool *given)
{
    enum format format = 0;

    while (strcmp(name, format_names[format]) != 0)
        if (++format == FORMAT_COUNT)
            return cli_bad_usage("--format is text, html, lcov or json, not '%s'", name);
    if (*given)
        cli_need(array_push(&options->products, (struct product){0}));
    options->products.items[options->products.count - 1].format = format;
    *given = true;
    return -1;
}

static int set_option(int option, struct report_options *options, struct sources *sources)
{
    struct product *product = &options->products.items[options->products.count - 1];
    char *end;

    switch (option) {
    case 'o':
        if (product->path || !*optarg)
            return cli_bad_usage("give each --format one -o, after it");
        product->path = optarg;
        return -1;
    case 'b':
        cli_need(array_push(&options->binaries, optarg));
        return -1;
    case OPTION_HOST:
    case OPTION_DEVICE:
        options->sides |= option == OPTION_HOST ? SIDE_HOST : SIDE_DEVICE;
        return -1;
    case OPTION_DIVERGENCE:
        options->divergence = true;
        return -1;
    case OPTION_FAIL_UNDER:
        options->fail_under = strtod(optarg, &end);
        if (end == optarg || end[*end == '%'] ||
            !(options->fail_under >= 0 && options->fail_under <= 100))
            return cli_bad_usage("--fail-under needs a number from 0 to 100, not '%s'", optarg);
        return -1;
    case OPTION_REMAP:
        if (!strchr(optarg, '='))
            return cli_bad_usage("--remap needs FROM=TO, not '%s'", optarg);
        cli_need(array_push(&sources->remaps, optarg));
        return -1;
    case OPTION_INCLUDE:
        cli_need(array_push(&sources->includes, optarg));
        return -1;
    case OPTION_EXCLUDE:
        cli_need(array_push(&sources->excludes, optarg));
        return -1;
    case OPTION_SYSTEM_HEADERS:
        sources->system_headers = true;
        return -1;
    case OPTION_TOP:
        options->top = strtoul(optarg, &end, 10);
        if (*optarg < '0' || *optarg > '9' || *end)
            return cli_bad_usage("--top needs a whole number, not '%s'", optarg);
        return -1;
    case 'h':
        fputs(help, stdout);
        return EXIT_SUCCESS;
    default:
        return EXIT_USAGE;
    }
}

static int check(struct report_options *options)
{
    size_t printed = 0;

    if (!*options->paths)
        return cli_bad_usage("name a folder of profiles");
    for (size_t i = 0; i < options->products.count; i++) {
        struct product *product = &options->products.items[i];

        if (product->path && !strcmp(product->path, "-"))
            product->path = NULL;
        if (product->format == FORMAT_HTML && !product->path)
            return cli_bad_usage("--format html needs a folder: add -o FOLDER");
        if (options->divergence &&
            (product->format == FORMAT_HTML || product->format == FORMAT_LCOV))
            return cli_bad_usage("--divergence is reported as text or json");
        if (!product->path && printed++)
            return cli_bad_usage("only one format can go to standard output: add -o");
    }
    if (options->divergence && (options->fail_under >= 0 || options->sides & SIDE_HOST))
        return cli_bad_usage("--divergence does not go with --fail-under or --host");
    if (!options->sides)
        options->sides = options->divergence ? SIDE_DEVICE : SIDE_HOST | SIDE_DEVICE;
    return -1;
}

int report_parse(int argc, char **argv, struct report_options *options, struct sources *sources)
{
    bool format_given = false;
    int status = -1;

    options->top = 10;
    options->fail_under = -1;
    cli_need(array_push(&options->products, (struct product){0}));
    for (int option;
         status < 0 && (option = cli_next_option(argc, argv, "f:o:b:h", long_options)) != -1;)
        status = option == 'f' ? set_format(options, optarg, &format_given)
                               : set_option(option, options, sources);
    options->paths = argv + optind;
    return status < 0 ? check(options) : status;
}
