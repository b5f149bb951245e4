#include "cc/shared/fitting.h"

#include <errno.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/setting.h"
#include "cc/shared/register_bounds.h"
#include "devlib/layout.h"

static int compile_source(struct fitting *fitting, struct span unwanted)
{
    int status;

    buffer_truncate(&fitting->raw, 0);
    status = fitting->steps->compile(unwanted, &fitting->raw, fitting->context);
    return status ? status
                  : fit_add_module(&fitting->fit, buffer_span(&fitting->raw), &fitting->fault);
}

static int rewrite(struct fitting *fitting, struct ptx_options options, struct buffer *unwanted)
{
    buffer_truncate(&fitting->text, 0);
    return fitting->steps->rewrite(buffer_span(&fitting->raw), options, &fitting->text, unwanted,
                                   fitting->context);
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

static int rewrite_within_limits(struct fitting *fitting, struct ptx_options options)
{
    struct buffer unwanted = {0};
    int result;

    while (!(result = rewrite(fitting, options, &unwanted)) && unwanted.size &&
           !(result = compile_source(fitting, buffer_span(&unwanted))))
        buffer_truncate(&unwanted, 0);
    for (size_t i = 0; i < fitting->fit.functions.count; i++)
        if (is_uncounted(&fitting->fit, i))
            declare_uncounted(fitting->fit.graph.names.members.items[i], &fitting->text);
    if (!result && (unwanted.failed || fitting->text.failed))
        result = -ENOMEM;
    buffer_free(&unwanted);
    return result;
}

static int compile_counted(struct fit *fit)
{
    struct fitting *fitting = fit->context;
    int result = rewrite_within_limits(fitting, fit_options(fit));

    if (!result)
        result = fitting_assemble(fitting);
    return result ? result : fit_measure_cubin(fit, buffer_span(&fitting->cubin), &fitting->fault);
}

static int measure_plain(struct fit *fit)
{
    struct fitting *fitting = fit->context;
    int result = fitting->steps->compile_plain(&fitting->plain_text, fitting->context);

    if (!result)
        result = fitting->steps->assemble_plain(buffer_span(&fitting->plain_text),
                                                &fitting->plain_cubin, fitting->context);
    return result ? result
                  : fit_measure_cubin(fit, buffer_span(&fitting->plain_cubin), &fitting->fault);
}

static int restore_bounds(struct fitting *fitting)
{
    return register_bounds_restore(&fitting->cubin, &fitting->fit,
                                   (struct span[]){buffer_span(&fitting->plain_cubin)}, 1,
                                   &fitting->fault);
}

static struct function_limit style_alone(struct span function, const void *options)
{
    return (struct function_limit){.style = ptx_limit_of(options, function).style};
}

/* The driver may link the PTX itself, where no bound can be restored: it gets no limits. */
static int prepare_for_link(struct fitting *fitting)
{
    struct ptx_options options = fit_options(&fitting->fit);
    int result = restore_bounds(fitting);

    return result || !fitting->fit.plain_known
               ? result
               : rewrite_within_limits(fitting, (struct ptx_options){true, style_alone, &options});
}

static int fall_back_on_plain(struct fitting *fitting)
{
    bool counting = !fitting->uses_profile;
    struct fault reason = fitting->fault;
    struct ptx_module module = {0};
    int result = fitting->plain_text.size
                     ? 0
                     : fitting->steps->compile_plain(&fitting->plain_text, fitting->context);

    if (!result)
        result = ptx_parse(&module, buffer_span(&fitting->plain_text), &fitting->fault);
    buffer_truncate(&fitting->text, 0);
    buffer_append_span(&fitting->text, buffer_span(&fitting->plain_text));
    for (size_t i = 0; counting && i < module.functions.count; i++)
        declare_uncounted(module.functions.items[i].name, &fitting->text);
    ptx_module_free(&module);
    if (!result)
        result = fitting_assemble(fitting);
    if (!result && !fitting->roomy.size)
        log_warning("%s: its device code %s %s", fitting->origin.source,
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

/*
 * Only the link can tell whether another file recurses. If the frames would be too large for that,
 * the cubin that fits in all else is kept in `roomy`.
 */
static int fit_in_stages(struct fitting *fitting)
{
    struct fit *fit = &fitting->fit;
    int result;

    if (fit->stack_may_grow || !fitting->may_have_twin || call_graph_has_cycle(&fit->graph))
        return fit_run(fit, &fitting->fault);
    fit->stack_may_grow = true;
    result = fit_run(fit, &fitting->fault);
    fit->stack_may_grow = false;
    if (result || fit_is_met(fit))
        return result;
    if (!has_uncounted(fit) && !(result = restore_bounds(fitting)))
        buffer_append_span(&fitting->roomy, buffer_span(&fitting->cubin));
    return result ? result : fit_run(fit, &fitting->fault);
}

int fitting_finish(struct fitting *fitting)
{
    struct fit *fit = &fitting->fit;
    int result = fit_in_stages(fitting);
    bool lost = result || has_uncounted(fit);

    if (result == -E2BIG || result == -ENOEXEC) {
        result = fall_back_on_plain(fitting);
    } else if (!result) {
        for (size_t i = 0; !fitting->roomy.size && i < fit->functions.count; i++)
            if (is_uncounted(fit, i))
                log_warning(FIT_LOSS_FORMAT, fitting->origin.source,
                            set_string(&fit->graph.names, i));
        result = fit->relocatable ? prepare_for_link(fitting) : 0;
    }
    if (!result && lost && fitting->roomy.size)
        twin_append(&fitting->cubin, TWIN_WITH_LARGER_FRAMES, fitting->origin,
                    buffer_span(&fitting->roomy));
    return result ? result : buffer_status(&fitting->cubin);
}

int fitting_assemble(struct fitting *fitting)
{
    buffer_truncate(&fitting->cubin, 0);
    return fitting->steps->assemble(buffer_span(&fitting->text), &fitting->cubin, fitting->context);
}

int fitting_start(struct fitting *fitting)
{
    fitting->fit = (struct fit){
        compile_counted,
        measure_plain,
        fitting,
        .relocatable = fitting->relocatable,
        .callers_unknown = fitting->relocatable,
        .stack_may_grow = setting_is_on(getenv(FIT_STACK_VARIABLE)),
    };
    return compile_source(fitting, (struct span){0});
}

int fitting_rewrite(struct fitting *fitting)
{
    return rewrite_within_limits(fitting, fit_options(&fitting->fit));
}

void fitting_free(struct fitting *fitting)
{
    fit_free(&fitting->fit);
    buffer_free(&fitting->text);
    buffer_free(&fitting->cubin);
    buffer_free(&fitting->raw);
    buffer_free(&fitting->roomy);
    buffer_free(&fitting->plain_text);
    buffer_free(&fitting->plain_cubin);
}
