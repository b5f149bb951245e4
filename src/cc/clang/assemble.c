#include "cc/clang/assemble.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/setting.h"
#include "cc/clang/job.h"
#include "cc/clang/ptxas.h"
#include "cc/clang/register_bounds.h"
#include "cc/clang/twin.h"
#include "ptx/fit.h"
#include "ptx/rewrite.h"
#include "ptx/tune.h"

struct assembly {
    struct build *build;
    const struct command *plain;
    enum assemble_purpose purpose;
    assemble_compiler compile;
    void *context;

    struct ptxas ptxas;
    struct fit fit;
    struct buffer untuned, tuned, plain_text;
    struct buffer plain_bounds; /* The cubin without counters, for its kernels' register bounds. */
    struct buffer roomy;        /* A cubin for programs that do not recurse, or nothing. */
    struct fault fault;
};

static const char *source_name(const struct assembly *assembly)
{
    return job_value(assembly->plain, "-main-file-name");
}

static bool is_left_untuned(const struct assembly *assembly)
{
    const char *setting = getenv("GPUPROF_TUNE");

    return assembly->purpose == ASSEMBLE_WITH_COUNTERS && setting && !strcmp(setting, "0");
}

static int tune(struct assembly *assembly, struct ptx_options options, struct buffer *unwanted)
{
    buffer_truncate(&assembly->tuned, 0);
    if (assembly->purpose == ASSEMBLE_WITH_PROFILE)
        return rewrite_limits_alone(buffer_span(&assembly->untuned), &options, &assembly->tuned,
                                    &assembly->fault);
    if (!is_left_untuned(assembly))
        return ptx_tune(buffer_span(&assembly->untuned), &options, &assembly->tuned, unwanted,
                        &assembly->fault);
    buffer_append_span(&assembly->tuned, buffer_span(&assembly->untuned));
    return buffer_status(&assembly->tuned);
}

/* This and the other callbacks of the fit give a negative errno, or an exit status. */
static int compile_source(struct assembly *assembly, struct span unwanted)
{
    int status;

    buffer_truncate(&assembly->untuned, 0);
    status = assembly->compile(unwanted, &assembly->untuned, assembly->context);
    return status
               ? status
               : fit_add_module(&assembly->fit, buffer_span(&assembly->untuned), &assembly->fault);
}

static int assemble_and_measure(struct assembly *assembly, const struct buffer *text)
{
    int error = ptxas_run(assembly->build, &assembly->ptxas, buffer_span(text), &assembly->fault);

    return error ? error
                 : fit_measure_cubin(&assembly->fit, buffer_span(&assembly->ptxas.cubin),
                                     &assembly->fault);
}

/* So that a run can say which functions have no counts. */
static void declare_uncounted(struct span function, struct buffer *text)
{
    buffer_printf(text, "\n.weak .global .b8 " GPUPROF_UNCOUNTED_PREFIX "%.*s;\n",
                  SPAN_FORMAT(function));
}

static bool is_uncounted(const struct fit *fit, size_t position)
{
    return fit->functions.items[position].limit.style == COUNT_NOTHING;
}

static int tune_within_limits(struct assembly *assembly, struct ptx_options options)
{
    struct buffer unwanted = {0};
    int result;

    while (!(result = tune(assembly, options, &unwanted)) && unwanted.size &&
           !(result = compile_source(assembly, buffer_span(&unwanted))))
        buffer_truncate(&unwanted, 0);
    for (size_t i = 0; i < assembly->fit.functions.count; i++)
        if (is_uncounted(&assembly->fit, i))
            declare_uncounted(assembly->fit.graph.names.members.items[i], &assembly->tuned);
    if (!result && (unwanted.failed || assembly->tuned.failed))
        result = -ENOMEM;
    buffer_free(&unwanted);
    return result;
}

static int compile_counted(struct fit *fit)
{
    struct assembly *assembly = fit->context;
    int result = tune_within_limits(assembly, fit_options(fit));

    return result ? result : assemble_and_measure(assembly, &assembly->tuned);
}

static int measure_plain(struct fit *fit)
{
    struct assembly *assembly = fit->context;
    struct ptxas counted = assembly->ptxas;
    int result = build_plain_output(assembly->build, assembly->plain, &assembly->plain_text);

    assembly->ptxas.cubin = assembly->ptxas.messages = (struct buffer){0};
    if (!result)
        result = assemble_and_measure(assembly, &assembly->plain_text);
    assembly->plain_bounds = assembly->ptxas.cubin;
    buffer_free(&assembly->ptxas.messages);
    assembly->ptxas = counted;
    return result;
}

static int restore_bounds(struct assembly *assembly)
{
    return register_bounds_restore(&assembly->ptxas.cubin, &assembly->fit,
                                   (struct span[]){buffer_span(&assembly->plain_bounds)}, 1,
                                   &assembly->fault);
}

static struct function_limit style_alone(struct span function, const void *options)
{
    return (struct function_limit){.style = ptx_limit_of(options, function).style};
}

/* The driver may link the PTX itself, where no bound can be restored: it gets no limits. */
static int prepare_for_link(struct assembly *assembly)
{
    struct ptx_options options = fit_options(&assembly->fit);
    int result = restore_bounds(assembly);

    return result || !assembly->fit.plain_known
               ? result
               : tune_within_limits(assembly, (struct ptx_options){true, style_alone, &options});
}

static int fall_back_on_plain(struct assembly *assembly)
{
    bool counting = assembly->purpose == ASSEMBLE_WITH_COUNTERS;
    struct fault reason = assembly->fault;
    struct ptx_module module = {0};
    int result = assembly->plain_text.size
                     ? 0
                     : build_plain_output(assembly->build, assembly->plain, &assembly->plain_text);

    if (!result)
        result = ptx_parse(&module, buffer_span(&assembly->plain_text), &assembly->fault);
    buffer_truncate(&assembly->tuned, 0);
    buffer_append_span(&assembly->tuned, buffer_span(&assembly->plain_text));
    for (size_t i = 0; counting && i < module.functions.count; i++)
        declare_uncounted(module.functions.items[i].name, &assembly->tuned);
    ptx_module_free(&module);
    if (!result)
        result = ptxas_run(assembly->build, &assembly->ptxas, buffer_span(&assembly->tuned),
                           &assembly->fault);
    if (!result && !assembly->roomy.size)
        log_warning("%s: its device code %s %s", source_name(assembly),
                    counting ? "gets no counters, since with them"
                             : "is built without the profile, since with it",
                    reason.text);
    return result;
}

static bool has_uncounted(const struct fit *fit)
{
    for (size_t i = 0; i < fit->functions.count; i++)
        if (is_uncounted(fit, i))
            return true;
    return false;
}

/* Clang's own linker gets the cubin as it is, and so its twin too. */
static bool is_packaged(const struct assembly *assembly)
{
    const struct listing *listing = &assembly->build->listing;
    const char *cubin = buffer_string(&assembly->ptxas.output);

    for (size_t i = 0; *cubin && i < listing->jobs.count; i++) {
        const struct command *job = &listing->jobs.items[i];

        for (size_t j = 0; j < job->words.count; j++)
            if (!strncmp(job->words.items[j], "--image=file=", strlen("--image=file=")) &&
                strstr(job->words.items[j], cubin))
                return true;
    }
    return false;
}

/*
 * Only the link can tell whether another file recurses. If the frames would be too large for that,
 * the cubin that fits in all else is kept in `roomy`.
 */
static int fit_in_stages(struct assembly *assembly)
{
    struct fit *fit = &assembly->fit;
    int result;

    if (fit->stack_may_grow || !is_packaged(assembly) || call_graph_has_cycle(&fit->graph))
        return fit_run(fit, &assembly->fault);
    fit->stack_may_grow = true;
    result = fit_run(fit, &assembly->fault);
    fit->stack_may_grow = false;
    if (result || fit_is_met(fit))
        return result;
    if (!has_uncounted(fit) && !(result = restore_bounds(assembly)))
        buffer_append_span(&assembly->roomy, buffer_span(&assembly->ptxas.cubin));
    return result ? result : fit_run(fit, &assembly->fault);
}

static int fit_or_fall_back(struct assembly *assembly)
{
    struct fit *fit = &assembly->fit;
    bool lost;
    int result;

    if (is_left_untuned(assembly))
        return compile_counted(fit);
    result = fit_in_stages(assembly);
    lost = result || has_uncounted(fit);
    if (result == -E2BIG || result == -ENOEXEC) {
        result = fall_back_on_plain(assembly);
    } else if (!result) {
        for (size_t i = 0; !assembly->roomy.size && i < fit->functions.count; i++)
            if (is_uncounted(fit, i))
                log_warning(FIT_LOSS_FORMAT, source_name(assembly),
                            set_string(&fit->graph.names, i));
        result = fit->relocatable ? prepare_for_link(assembly) : 0;
    }
    if (!result && lost && assembly->roomy.size)
        twin_append(&assembly->ptxas.cubin, TWIN_WITH_LARGER_FRAMES, assembly->plain,
                    buffer_span(&assembly->roomy));
    return result ? result : buffer_status(&assembly->ptxas.cubin);
}

int assemble_fitted(struct build *build, const struct command *plain, enum assemble_purpose purpose,
                    assemble_compiler compile, void *context)
{
    struct assembly assembly = {build,   plain,
                                purpose, compile,
                                context, .fit = {compile_counted, measure_plain, &assembly}};
    int result = ptxas_find(build, plain, &assembly.ptxas);

    assembly.fit.stack_may_grow = setting_is_on(getenv(FIT_STACK_VARIABLE));
    assembly.fit.relocatable = assembly.fit.callers_unknown =
        job_has(plain, "-fgpu-rdc") || job_has(plain, "-fopenmp-is-target-device") ||
        job_has(&assembly.ptxas.job, "-c");
    if (!result)
        result = compile_source(&assembly, (struct span){0});
    if (!result)
        result = assembly.ptxas.job.words.count ? fit_or_fall_back(&assembly)
                                                : tune(&assembly, fit_options(&assembly.fit), NULL);
    if (result == -ENOEXEC)
        result = ptxas_fail(build, &assembly.ptxas);
    else if (!result)
        result = ptxas_deliver(&assembly.ptxas, job_output(plain), buffer_span(&assembly.tuned));
    if (result < 0)
        result = build_fail(source_name(&assembly), fault_text(&assembly.fault, result));

    ptxas_free(&assembly.ptxas);
    fit_free(&assembly.fit);
    buffer_free(&assembly.untuned);
    buffer_free(&assembly.tuned);
    buffer_free(&assembly.plain_text);
    buffer_free(&assembly.plain_bounds);
    buffer_free(&assembly.roomy);
    return result;
}
