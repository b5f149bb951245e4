#include "report/report.h"

#include "base/log.h"
#include "base/oom.h"
#include "report/format/caveats.h"
#include "report/format/cobertura.h"
#include "report/format/divergence.h"
#include "report/format/html.h"
#include "report/format/json.h"
#include "report/format/lcov.h"
#include "report/format/llvm_html.h"
#include "report/format/text.h"
#include "report/gate.h"
#include "report/input/inputs.h"
#include "report/input/no_data.h"
#include "report/model/branches.h"
#include "report/model/changed_lines.h"
#include "report/model/markers.h"
#include "report/model/review.h"
#include "report/output.h"
#include "report/overwrite.h"

struct report {
    const struct report_options *options;
    struct inputs inputs;
    struct caveats *caveats;
    struct changes changes;
    struct model model;
    struct llvm_cov cov;
    struct buffer root; /* What paths are relative to, if that was asked for. */
    bool has_lines;     /* Before --changed narrowed them. */
};

static bool check_outputs(const struct report *report, const struct set *inputs)
{
    for (size_t i = 0; i < report->options->requests.count; i++) {
        const struct request *request = &report->options->requests.items[i];

        if (format_is_folder(request->format)
                ? !overwrite_check_html(request->path, &report->model.sources->paths)
                : !overwrite_check_file(request->path, inputs))
            return false;
    }
    return true;
}

/* New code that no test even builds would otherwise pass in silence. */
static void note_changes_without_data(struct report *report)
{
    struct sources *sources = report->model.sources;
    const char *example = NULL;
    size_t count = 0;

    for (size_t i = 0; i < report->changes.paths.members.count; i++) {
        const char *path = set_string(&report->changes.paths, i);
        uint32_t source = sources_add_local(sources, path);
        const struct model_file *file = model_file_at(&report->model, source);

        if (!sources->hidden.items[source] && !file->lines.count && !file->no_data &&
            no_data_has_code(path, report->options->sides) && !count++)
            example = path;
    }
    if (count)
        caveats_warn(report->caveats,
                     "no total includes %zu changed file%s without data, such as %s; --source "
                     "counts such files as never run",
                     count, plural(count), path_for_display(example));
}

static void finish_model(struct report *report)
{
    struct model *model = &report->model;

    note_changes_without_data(report);
    model_finish(model);
    report->has_lines = model->files.count;
    branches_join(model);
    review_sources(model, report->caveats);
    if (!report->options->divergence)
        markers_apply(model, report->caveats);
    if (model->changed_since)
        changed_lines_keep(model, &report->changes);
    model_tally(model);
    if (!report->options->divergence)
        review_lines(model, report->caveats);
}

static void explain_lack_of_lines(const struct report *report)
{
    unsigned sides = report->options->sides;

    if (report->model.hidden_files)
        log_warning("nothing to report: every source file is hidden; see --include, --exclude and "
                    "--system-headers");
    else if (report->model.unmapped.count)
        log_warning("no coverage to report: that takes a mapping, from -fprofile-instr-generate "
                    "-fcoverage-mapping or from gpuprof-exec --instrument");
    else
        log_warning("nothing to report: there is no usable %sprofile", sides == SIDE_HOST ? "host "
                                                                       : sides == SIDE_DEVICE
                                                                           ? "device "
                                                                           : "");
}

static bool is_made_by_llvm_cov(const struct report *report, enum format format)
{
    return format == FORMAT_LLVM_HTML ||
           (format == FORMAT_JSON && report->has_lines && !report->options->divergence);
}

/* llvm-cov is given the mapped functions, and knows nothing of the rest of the line model. */
static bool open_llvm_cov(struct report *report, const char *format)
{
    const struct model *model = &report->model;
    struct fault fault = {0};
    bool differs = model->changed_since || report->inputs.gcov_notes.members.count ||
                   report->inputs.tracefiles.members.count;

    for (size_t i = 0; i < model->files.count; i++)
        differs |= model->files.items[i].no_data || model->files.items[i].has_markers;
    if (differs)
        caveats_warn(report->caveats,
                     "json and llvm-html come from llvm-cov, and ignore gcov data, tracefiles, "
                     "exclusion markers, --source and --changed");
    llvm_cov_close(&report->cov);
    if (llvm_cov_open(&report->cov, &report->inputs.functions, false, &fault))
        return true;
    if (fault.text[0])
        log_warning("no %s was written: %s", format, fault.text);
    return false;
}

static bool print_request(struct report *report, enum format format, FILE *out)
{
    const struct report_options *options = report->options;
    const char *root = options->relative_to ? buffer_string(&report->root) : NULL;
    const struct model *model = &report->model;

    if (options->divergence)
        return format_divergence(out, model, report->caveats, format == FORMAT_JSON, options->top);
    if (is_made_by_llvm_cov(report, format))
        return open_llvm_cov(report, "JSON") &&
               format_json_export(out, &report->cov, report->caveats);
    if (format == FORMAT_JSON)
        format_json_functions(out, &report->inputs.functions, report->caveats);
    else if (format == FORMAT_LCOV)
        format_lcov(out, model, report->caveats, root);
    else if (format == FORMAT_COBERTURA)
        format_cobertura(out, model, report->caveats, root);
    else
        format_text(out, model, report->caveats, options->top);
    return true;
}

static bool has_source_text(const struct model *model)
{
    for (size_t i = 0; i < model->files.count; i++)
        if (!model->files.items[i].text.error)
            return true;
    return !model->files.count;
}

static bool write_request(struct report *report, const struct request *request)
{
    struct output output;

    if (format_is_folder(request->format) && !has_source_text(&report->model)) {
        log_warning("no HTML was written: it needs the sources");
        return false;
    }
    if (request->format == FORMAT_HTML)
        return format_html(request->path, &report->model, report->caveats, report->options->top);
    if (request->format == FORMAT_LLVM_HTML)
        return open_llvm_cov(report, "HTML") &&
               format_llvm_html(&report->cov, request->path, report->caveats);
    if (!request->path)
        return print_request(report, request->format, stdout);
    output_open(&output);
    return output_close(
        &output, print_request(report, request->format, output.stream) ? request->path : NULL);
}

/* A format that fails does not cost the others. */
static bool write_requests(struct report *report)
{
    bool done = true, lacks_lines = !report->has_lines && report_has_gate(report->options);

    /* llvm-cov's go last, so that the others do not carry the caveat about them. */
    for (int late = 0; late <= 1; late++) {
        for (size_t i = 0; i < report->options->requests.count; i++) {
            const struct request *request = &report->options->requests.items[i];
            bool lists_functions = request->format == FORMAT_TEXT || request->format == FORMAT_JSON;

            if (late != is_made_by_llvm_cov(report, request->format))
                continue;
            if (report->has_lines ||
                (lists_functions && (report->model.unmapped.count || report->model.kernels.count)))
                done &= write_request(report, request);
            else
                lacks_lines = true;
        }
    }
    fflush(stdout);
    if (lacks_lines)
        explain_lack_of_lines(report);
    return done && !lacks_lines;
}

static int run(struct report *report)
{
    const struct report_options *options = report->options;
    bool written, passes;

    if (options->relative_to)
        path_normalise(span_of_string(options->relative_to), &report->root);
    if (!inputs_find(&report->inputs, options) || !check_outputs(report, &report->inputs.files) ||
        (options->changed_since && !changes_read(&report->changes, options->changed_since)) ||
        !inputs_add_to_model(&report->inputs, options, &report->model) ||
        !check_outputs(report, &report->model.sources->paths))
        return EXIT_FAILURE;
    finish_model(report);
    written = write_requests(report);
    passes = !report->has_lines || gate_passes(options, &report->model, &report->inputs.profiles);
    return !written ? EXIT_FAILURE : passes ? EXIT_SUCCESS : EXIT_UNDER_THRESHOLD;
}

int report_run(const struct report_options *options, struct sources *sources)
{
    struct report report = {.options = options, .model = {sources, options->changed_since}};
    int status;

    report.caveats = &report.inputs.profiles.caveats;
    status = run(&report);
    llvm_cov_close(&report.cov);
    model_free(&report.model);
    changes_free(&report.changes);
    inputs_free(&report.inputs);
    buffer_free(&report.root);
    return status;
}
