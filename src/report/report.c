#include "report/report.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/oom.h"
#include "report/format_caveats.h"
#include "report/format_divergence.h"
#include "report/format_html.h"
#include "report/format_json.h"
#include "report/format_text.h"
#include "report/match.h"
#include "report/output.h"
#include "report/overwrite.h"
#include "report/walk.h"

struct report {
    struct report_options options;
    struct profiles profiles;
    struct binaries binaries;
    struct functions functions;
    struct llvm_cov cov;
    struct summary summary;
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

static bool find_inputs(struct report *report)
{
    bool names_profiles = false;

    report->profiles.keep_earlier = report->options.earlier_runs;
    report->profiles.host_only = !(report->options.sides & SIDE_DEVICE);
    for (char **path = report->options.paths; *path; path++) {
        bool binary = is_binary(*path);

        names_profiles |= !binary;
        if (binary ? !binaries_add_path(&report->binaries, *path)
                   : !profiles_add_path(&report->profiles, *path))
            return false;
    }
    for (size_t i = 0; i < report->options.binaries.count; i++)
        if (!binaries_add_path(&report->binaries, report->options.binaries.items[i]))
            return false;
    if (!names_profiles)
        log_warning("only binaries were named; add the folder of profiles");
    report->profiles.keep_mappings = report->options.sides & SIDE_DEVICE;
    return true;
}

/* The functions are sorted by file. */
static void check_sources(struct report *report)
{
    const char *previous = NULL, *missing = NULL;
    int error = 0;

    for (size_t i = 0; i < report->functions.list.count; i++) {
        const char *path = function_path(&report->functions, &report->functions.list.items[i]);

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

    for (size_t i = 0; i < options->requests.count; i++)
        needs_lines |= options->requests.items[i].format == FORMAT_HTML ||
                       options->requests.items[i].format == FORMAT_LCOV;
    if (report->source_count || (report->functions.list.count && !needs_lines))
        return false;
    if (report->functions.hidden_files)
        log_warning("nothing to report: every source file is hidden; see --include, --exclude and "
                    "--system-headers");
    else if (report->functions.list.count)
        log_warning("no coverage to report: that takes a mapping, from -fprofile-instr-generate "
                    "-fcoverage-mapping or from gpuprof-exec --instrument");
    else
        log_warning("nothing to report: there is no usable %sprofile",
                    options->sides == SIDE_HOST     ? "host "
                    : options->sides == SIDE_DEVICE ? "device "
                                                    : "");
    return true;
}

static bool print_text(struct report *report, FILE *out)
{
    bool mapped = report->source_count;

    if (report->options.divergence)
        return format_divergence(out, &report->functions, false, report->options.top);
    if (mapped && !summary_read(&report->summary, &report->cov))
        return false;
    format_text(out, &report->functions, mapped ? &report->summary : NULL, report->options.top);
    return true;
}

static bool print_json(struct report *report, FILE *out)
{
    struct buffer exported = {0};
    char *text = NULL;
    size_t size = 0;
    FILE *object = open_memstream(&text, &size);
    bool done = true;

    oom_unless(object);
    if (report->options.divergence)
        done = format_divergence(object, &report->functions, true, report->options.top);
    else if (report->source_count)
        done = llvm_cov_export_json(&report->cov, false, &exported);
    else
        format_json_functions(object, &report->functions);
    oom_unless(!fclose(object));
    if (done)
        format_caveats_json(out, &report->profiles.caveats,
                            exported.size ? buffer_span(&exported) : span_of(text, size));
    buffer_free(&exported);
    free(text);
    return done;
}

static bool print_request(struct report *report, enum format format, FILE *out)
{
    const struct caveats *caveats = &report->profiles.caveats;

    if (format == FORMAT_JSON)
        return print_json(report, out);
    if (format == FORMAT_LCOV ? !llvm_cov_export_lcov(&report->cov) : !print_text(report, out))
        return false;
    /* Comments go last, since some readers tell the format by its first line. */
    if (format == FORMAT_LCOV)
        fputs(buffer_string(&report->cov.lcov), out);
    else if (caveats_any(caveats))
        putc('\n', out);
    format_caveats_lines(out, caveats, format == FORMAT_LCOV ? "# gpuprof: " : "");
    return true;
}

static bool write_printed(struct report *report, const struct request *request)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = request->path ? open_memstream(&text, &size) : stdout;
    bool done;

    oom_unless(out);
    done = print_request(report, request->format, out);
    if (request->path) {
        oom_unless(!fclose(out));
        done = done && output_write(request->path, span_of(text, size));
    }
    free(text);
    return done;
}

static bool write_request(struct report *report, const struct request *request)
{
    if (request->format != FORMAT_HTML)
        return write_printed(report, request);
    if (report->missing_sources == report->source_count) {
        log_warning("no HTML was written: it needs the sources");
        return false;
    }
    return format_html(&report->cov, request->path, &report->profiles.caveats);
}

static bool check_outputs(const struct report *report, const struct set *inputs)
{
    for (size_t i = 0; i < report->options.requests.count; i++) {
        const struct request *request = &report->options.requests.items[i];

        if (request->format == FORMAT_HTML
                ? !overwrite_check_html(request->path, &report->functions.sources.paths)
                : !overwrite_check_file(request->path, inputs))
            return false;
    }
    return true;
}

/* A percentage of the host's lines alone must not pass for that of the whole program. */
static bool lost_all_device_counts(const struct report *report)
{
    const struct set *sentences = report->profiles.caveats.sentences;

    for (size_t i = 0; i < report->profiles.list.count; i++)
        if (report->profiles.list.items[i].triple)
            return false;
    return sentences[CAVEAT_EARLIER].members.count || sentences[CAVEAT_UNSAVED].members.count;
}

static int check_threshold(struct report *report)
{
    const struct tally *lines = &report->summary.totals[MEASURE_LINES];

    if (report->options.fail_under < 0)
        return EXIT_SUCCESS;
    if (!summary_read(&report->summary, &report->cov))
        return EXIT_FAILURE;
    if (report->options.fail_under > 0 && lost_all_device_counts(report)) {
        log_warning("--fail-under is not met: this run has no device counts; --host judges the "
                    "host's lines alone");
        return EXIT_UNDER_THRESHOLD;
    }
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
    if (!find_inputs(report) || !check_outputs(report, &report->profiles.paths) ||
        !profiles_read(&report->profiles))
        return EXIT_FAILURE;
    match_profiles(&report->functions, &report->profiles, &report->binaries, report->options.sides);
    check_sources(report);
    if (!check_outputs(report, &report->functions.sources.paths) || explain_if_empty(report))
        return EXIT_FAILURE;
    if (report->source_count && !report->options.divergence &&
        !llvm_cov_open(&report->cov, &report->functions))
        return EXIT_FAILURE;
    for (size_t i = 0; i < report->options.requests.count; i++)
        if (!write_request(report, &report->options.requests.items[i]))
            return EXIT_FAILURE;
    fflush(stdout);
    return check_threshold(report);
}

int report_run(const struct report_options *options, struct sources *sources)
{
    struct report report = {.options = *options, .functions.sources = *sources};
    int status = run(&report);

    *sources = (struct sources){0};
    summary_free(&report.summary);
    llvm_cov_close(&report.cov);
    functions_free(&report.functions);
    binaries_free(&report.binaries);
    profiles_free(&report.profiles);
    return status;
}
