#include "cc/nvcc/tools.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/oom.h"
#include "cc/nvcc/front_end.h"
#include "cc/nvcc/marked.h"
#include "cc/nvcc/nvlink.h"
#include "cc/shared/fitting.h"
#include "cc/shared/launch.h"
#include "devlib/layout.h"
#include "ptx/marks.h"

/* One of nvcc's cicc jobs. */
struct unit {
    struct workplace *workplace;
    const struct command *cicc;
    const char *name, *output;
    struct plain_build plain;
    struct marked_build marked;
    const struct target *target; /* The one being fitted. */
    struct fitting fitting;
};

static int compile(struct span unwanted, struct buffer *raw, void *context)
{
    struct unit *unit = context;

    return marked_build_compile_without(&unit->marked, unwanted, raw, &unit->fitting.fault);
}

static int rewrite(struct span raw, struct ptx_options options, struct buffer *out,
                   struct buffer *unwanted, void *context)
{
    struct unit *unit = context;
    struct marks_request request = {options, &unit->marked.source.map,
                                    buffer_string(&unit->workplace->profile_name),
                                    unit->marked.adds_lines};
    int error = ptx_count_marks(raw, &request, out, unwanted, &unit->fitting.fault);

    marked_build_declare_refused(&unit->marked, out);
    return error;
}

static int compile_plain(struct buffer *text, void *context)
{
    struct unit *unit = context;

    if (!plain_build_wait(&unit->plain))
        return -ECANCELED;
    buffer_append_span(text, buffer_span(&unit->plain.ptx));
    return buffer_status(text);
}

static int assemble_plain(struct span text, struct buffer *cubin, void *context)
{
    struct unit *unit = context;

    (void)text;
    buffer_append_span(cubin, buffer_span(&unit->target->cubin));
    return buffer_status(cubin);
}

/* What ptxas has to say of the plain code is all that the user sees, or that can fail a build. */
static int assemble(struct span text, struct buffer *cubin, void *context)
{
    struct unit *unit = context;
    const char *input = workplace_path(unit->workplace, unit->output, "counted", ".ptx");
    const char *output = workplace_path(unit->workplace, unit->output, "counted", ".cubin");
    int status = file_overwrite(input, text);
    struct buffer messages = {0};
    struct command job = {0};

    for (char **word = unit->target->options.words.items; *word; word++)
        if (strcmp(*word, "--warning-as-error") != 0 && strcmp(*word, "-Werror") != 0)
            command_add(&job, *word);
    command_add_all(&job, input, "-o", output, NULL);
    if (!status)
        status = command_run(&job, &messages, &messages);
    if (status > 0)
        status = fault_set(&unit->fitting.fault, ENOEXEC, "ptxas fails: %.*s",
                           (int)strcspn(buffer_string(&messages), "\n"), buffer_string(&messages));
    command_free(&job);
    buffer_free(&messages);
    return status ? status : file_read(output, cubin);
}

static const char *result_path(struct workplace *workplace, const struct command *ptxas,
                               const char *ptx, const char *suffix)
{
    return workplace_path(workplace, ptx, nvcc_job_value(ptxas, "-arch"), suffix);
}

static int keep_for_ptxas(struct unit *unit)
{
    const struct command *options = &unit->target->options;
    int error = file_overwrite(result_path(unit->workplace, options, unit->output, ".messages"),
                               buffer_span(&unit->target->messages));

    return error ? error
                 : file_overwrite(result_path(unit->workplace, options, unit->output, ".cubin"),
                                  buffer_span(&unit->fitting.cubin));
}

static int fit_target(struct unit *unit, const struct target *target)
{
    static const struct fitting_steps steps = {compile, rewrite, compile_plain, assemble,
                                               assemble_plain};
    bool relocatable = command_has(unit->cicc, "--device-c");
    int error;

    fitting_free(&unit->fitting);
    unit->target = target;
    unit->fitting = (struct fitting){&steps,
                                     unit,
                                     {.source = unit->name},
                                     .relocatable = relocatable,
                                     .may_have_twin = relocatable && target->is_wanted};
    error = fitting_start(&unit->fitting);
    if (!error)
        error = fitting_finish(&unit->fitting);
    if (!error && !plain_build_wait(&unit->plain))
        error = -ECANCELED;
    return error || !target->is_wanted ? error : keep_for_ptxas(unit);
}

/* The host finds kernels by the names that the plain build gave them. */
static int check_kernels(struct unit *unit, struct fault *fault)
{
    struct ptx_module plain = {0}, counted = {0};
    int error = ptx_parse(&plain, buffer_span(&unit->plain.ptx), fault);

    if (!error)
        error = ptx_parse(&counted, buffer_span(&unit->marked.first_ptx), fault);
    for (size_t i = 0; !error && i < plain.functions.count; i++)
        if (plain.functions.items[i].is_kernel &&
            !ptx_find_function(&counted, plain.functions.items[i].name))
            error = fault_set(fault, ENOEXEC, "the kernel %.*s would be lost",
                              SPAN_FORMAT(plain.functions.items[i].name));
    ptx_module_free(&plain);
    ptx_module_free(&counted);
    return error;
}

/* nvcc's own ptxas jobs then assemble the plain PTX, and fail if that does. */
static int deliver_plain(struct unit *unit, const char *reason)
{
    struct buffer *ptx = &unit->plain.ptx;

    for (size_t i = 0; i < unit->plain.targets.count; i++)
        unlink(result_path(unit->workplace, &unit->plain.targets.items[i].options, unit->output,
                           ".cubin"));
    log_warning("%s: its device code gets no counters: %s", unit->name, reason);
    buffer_append_string(ptx, "\n.weak .global .b8 " GPUPROF_REFUSED_PREFIX "everything;\n");
    oom_unless(!ptx->failed);
    return launch_write_or_fail(unit->output, buffer_span(ptx));
}

static int build_unit(struct unit *unit)
{
    struct fault *fault = &unit->fitting.fault;
    int error = marked_build_open(&unit->marked, unit->workplace, unit->cicc, fault);

    if (!error && !unit->marked.source.map.functions.count) {
        int status = front_end_run(&unit->plain.front_end);

        return status ? status : launch_become(unit->cicc->words.items);
    }
    plain_build_start(&unit->plain, unit->workplace, unit->cicc);
    if (!error)
        error = marked_build_compile(&unit->marked, &unit->plain, fault);
    for (size_t i = 0; !error && i < unit->plain.targets.count; i++)
        error = fit_target(unit, &unit->plain.targets.items[i]);

    if (!plain_build_wait(&unit->plain))
        return unit->plain.status ? unit->plain.status
                                  : deliver_plain(unit, "ptxas refuses it even without them");
    if (!error)
        error = check_kernels(unit, fault);
    if (error == -ENOEXEC || error == -EINVAL || error == -EFBIG)
        return deliver_plain(unit, fault_text(fault, error));
    return error ? launch_fail(unit->name, fault_text(fault, error))
                 : launch_write_or_fail(unit->output, buffer_span(&unit->fitting.text));
}

static int act_as_cicc(struct workplace *workplace, const struct command *job)
{
    struct unit unit = {workplace, job, nvcc_job_value(job, "--orig_src_file_name"),
                        .output = nvcc_job_value(job, "-o")};
    int status;

    if (!nvcc_job_input(job) || !nvcc_job_value(job, "-arch") || !unit.name)
        return launch_fail("cicc", "this version of nvcc calls it in a way that is not known");
    workplace_note_use(workplace);
    status = front_end_take_deferred(workplace, job, &unit.plain.front_end);
    if (!status)
        status = build_unit(&unit);
    fitting_free(&unit.fitting);
    marked_build_free(&unit.marked);
    plain_build_free(&unit.plain);
    return status ? status : front_end_exempt_stubs(nvcc_job_value(job, "--stub_file_name"));
}

static int act_as_ptxas(struct workplace *workplace, const struct command *job)
{
    const char *input = nvcc_job_input(job);
    struct buffer cubin = {0}, messages = {0};
    int status;

    if (!input || !nvcc_job_value(job, "-arch") ||
        file_read(result_path(workplace, job, input, ".cubin"), &cubin))
        return launch_become(job->words.items);
    file_read(result_path(workplace, job, input, ".messages"), &messages);
    file_write_all(STDERR_FILENO, buffer_span(&messages));
    status = launch_write_or_fail(nvcc_job_value(job, "-o"), buffer_span(&cubin));
    buffer_free(&cubin);
    buffer_free(&messages);
    return status;
}

int nvcc_tools_run(char *const *words)
{
    const char *tool = file_base_name(words[0]);
    struct workplace workplace = {0};
    struct command job = {0};
    int status = workplace_open(&workplace);

    command_add(&job, strcmp(tool, "cicc") ? tool : workplace_cicc(&workplace));
    while (*++words)
        command_add(&job, *words);
    oom_unless(!job.failed);
    if (!status)
        status = !strcmp(tool, "cicc")     ? act_as_cicc(&workplace, &job)
                 : !strcmp(tool, "nvlink") ? nvlink_run(&workplace, &job)
                 : !strcmp(tool, "ptxas")  ? act_as_ptxas(&workplace, &job)
                                           : front_end_run_or_defer(&workplace, &job);
    command_free(&job);
    workplace_free(&workplace);
    return status;
}
