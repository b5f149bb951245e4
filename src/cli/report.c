/* gpuprof report. */
#include "cli/report.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "cli/cli.h"
#include "cli/gather.h"
#include "cli/output.h"
#include "cli/text.h"
#include "cli/walk.h"

struct report {
    struct report_options options;
    struct batches batches;
    struct binaries binaries;
    struct catalog catalog;
    struct coverage coverage;
    size_t source_count, missing_sources;
};

/* A named file that is neither kind is left to the profiles' reader, which says what is wrong. */
static bool is_binary(const char *path)
{
    struct span bytes;
    bool found = file_type_of(path) != FILE_PROFILE && !file_map(path, &bytes);

    if (found) {
        found = span_starts_with(bytes, "\177ELF") || span_starts_with(bytes, "!<arch>\n");
        file_unmap(bytes);
    }
    return found;
}

static bool read_inputs(struct report *report)
{
    bool names_profiles = false;

    for (char **path = report->options.paths; *path; path++) {
        bool binary = is_binary(*path);

        names_profiles |= !binary;
        if (binary ? !binaries_add_path(&report->binaries, *path)
                   : !batches_add_path(&report->batches, *path))
            return false;
    }
    for (size_t i = 0; i < report->options.binaries.count; i++)
        if (!binaries_add_path(&report->binaries, report->options.binaries.items[i]))
            return false;
    if (!names_profiles)
        log_warning("only binaries were named; add the folder of profiles");
    report->batches.keep_mappings = report->options.sides & SIDE_DEVICE;
    return batches_read(&report->batches);
}

/* The functions are sorted by file. */
static void check_sources(struct report *report)
{
    const char *previous = NULL, *missing = NULL;
    int error = 0;

    for (size_t i = 0; i < report->catalog.functions.count; i++) {
        const char *path = function_path(&report->catalog, &report->catalog.functions.items[i]);

        if (!path || path == previous)
            continue;
        previous = path;
        report->source_count++;
        if (access(path, R_OK) < 0 && !report->missing_sources++) {
            error = errno;
            missing = path;
        }
    }
    if (missing)
        log_warning("cannot read %zu source file%s, such as %s (%s); if the sources have moved, "
                    "give --remap FROM=TO",
                    report->missing_sources, plural(report->missing_sources), missing,
                    strerror(error));
}

static bool explain_if_empty(const struct report *report)
{
    const struct report_options *options = &report->options;
    bool needs_lines = options->fail_under >= 0;

    for (size_t i = 0; i < options->products.count; i++)
        needs_lines |= options->products.items[i].format == FORMAT_HTML ||
                       options->products.items[i].format == FORMAT_LCOV;
    if (report->source_count || (report->catalog.functions.count && !needs_lines))
        return false;
    if (report->catalog.hidden_files)
        log_warning("nothing to report: every source file is hidden; see --include, --exclude and "
                    "--system-headers");
    else if (report->catalog.functions.count)
        log_warning("no coverage to report: that takes a mapping, from -fprofile-instr-generate "
                    "-fcoverage-mapping or from gpuprof-exec --instrument");
    else
        log_warning("nothing to report: there is no usable %sprofile",
                    options->sides == SIDE_HOST     ? "host "
                    : options->sides == SIDE_DEVICE ? "device "
                                                    : "");
    return true;
}

static bool print_product(struct report *report, enum format format, FILE *out)
{
    bool mapped = report->source_count;

    if (report->options.divergence)
        return divergence_report(out, &report->catalog, format == FORMAT_JSON, report->options.top);
    if (format == FORMAT_JSON) {
        text_functions_as_json(out, &report->catalog);
        return true;
    }
    if (mapped && !coverage_summarise(&report->coverage))
        return false;
    text_report(out, &report->catalog, mapped ? &report->coverage : NULL, report->options.top);
    if (report->batches.unfinished)
        fputs("\nUnfinished: a program or kernel did not run to its end.\n", out);
    return true;
}

static bool write_printed(struct report *report, const struct product *product)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = product->path ? open_memstream(&text, &size) : stdout;
    bool done;

    cli_need(out);
    done = print_product(report, product->format, out);
    if (product->path) {
        cli_need(!fclose(out));
        done = done && output_write(product->path, span_of(text, size));
    }
    free(text);
    return done;
}

static bool write_product(struct report *report, const struct product *product)
{
    struct coverage *coverage = &report->coverage;
    struct buffer json = {0};
    bool done;

    if (report->options.divergence || !report->source_count || product->format == FORMAT_TEXT)
        return write_printed(report, product);
    if (product->format == FORMAT_LCOV)
        return coverage_export_lcov(coverage) &&
               output_write(product->path, buffer_span(&coverage->lcov));
    if (product->format == FORMAT_JSON) {
        done = coverage_export_json(coverage, false, &json) &&
               output_write(product->path, buffer_span(&json));
        buffer_free(&json);
        return done;
    }
    if (report->missing_sources == report->source_count) {
        log_warning("no HTML was written: it needs the sources");
        return false;
    }
    return coverage_write_html(coverage, product->path,
                               report->batches.unfinished ? "Unfinished run: counts may be too low"
                                                          : NULL);
}

static int judge(struct report *report)
{
    const struct tally *lines = &report->coverage.totals[MEASURE_LINES];

    if (report->options.fail_under < 0)
        return EXIT_SUCCESS;
    if (!coverage_summarise(&report->coverage))
        return EXIT_FAILURE;
    /* The margin is for a percentage such as 70.1, which a double holds inexactly. */
    if (100.0 * (double)lines->covered + 1e-6 >= report->options.fail_under * (double)lines->total)
        return EXIT_SUCCESS;
    log_warning("line coverage is %.2f%% (%" PRIu64 " of %" PRIu64 "), under the required %g%%",
                100.0 * (double)lines->covered / (double)lines->total, lines->covered, lines->total,
                report->options.fail_under);
    return EXIT_UNDER_THRESHOLD;
}

static int run(struct report *report)
{
    if (!read_inputs(report))
        return EXIT_FAILURE;
    gather(&report->catalog, &report->batches, &report->binaries, report->options.sides);
    check_sources(report);
    if (explain_if_empty(report))
        return EXIT_FAILURE;
    if (report->source_count && !report->options.divergence &&
        !coverage_open(&report->coverage, &report->catalog))
        return EXIT_FAILURE;
    for (size_t i = 0; i < report->options.products.count; i++)
        if (!write_product(report, &report->options.products.items[i]))
            return EXIT_FAILURE;
    fflush(stdout);
    return judge(report);
}

int report_main(int argc, char **argv)
{
    struct report report = {0};
    int status = report_parse(argc, argv, &report.options, &report.catalog.sources);

    if (status < 0)
        status = run(&report);
    coverage_close(&report.coverage);
    catalog_free(&report.catalog);
    binaries_free(&report.binaries);
    batches_free(&report.batches);
    free(report.options.products.items);
    free(report.options.binaries.items);
    return status;
}
