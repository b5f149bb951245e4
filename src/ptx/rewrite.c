#include "ptx/rewrite.h"

#include <errno.h>
#include <limits.h>

#include "ptx/count/flush.h"
#include "ptx/count/registers.h"
#include "ptx/count/spanning_tree.h"
#include "ptx/parse/loops.h"

#define CONSTANT_BANK_SIZE 65536

/* The first PTX with activemask. */
#define OLDEST_VERSION 62

int rewrite_open(struct rewrite *rewrite, struct span text, const struct ptx_options *options,
                 struct fault *fault)
{
    int error;

    *rewrite = (struct rewrite){.options = options, .fault = fault};
    error = ptx_parse(&rewrite->module, text, fault);
    if (error)
        return error;
    /* Cluster launch control cancels blocks before they start. */
    rewrite->whole_grid = !span_contains(text, "clusterlaunchcontrol");
    rewrite->emitter.module = &rewrite->module;
    /* The program may need every byte of the constant bank, and other modules share it. */
    rewrite->emitter.constant_base =
        !options->relocatable && rewrite->module.constant_bytes < CONSTANT_BANK_SIZE / 4 * 3;
    return 0;
}

void rewrite_close(struct rewrite *rewrite)
{
    ptx_module_free(&rewrite->module);
    plan_free(&rewrite->plan);
    emitter_free(&rewrite->emitter);
    flow_free(&rewrite->flow);
    probes_free(&rewrite->probes);
}

int rewrite_begin_function(struct rewrite *rewrite, const struct function *function)
{
    int error = flow_build(&rewrite->flow, &rewrite->module, function,
                           rewrite->options->relocatable, rewrite->fault);

    if (!error)
        error = loops_find(&rewrite->flow, rewrite->fault);
    return error ? error : probes_start(&rewrite->probes, &rewrite->flow);
}

int rewrite_count_function(struct rewrite *rewrite)
{
    struct function_limit limit = ptx_limit_of(rewrite->options, rewrite->flow.function->name);
    bool in_registers = limit.style == COUNT_IN_REGISTERS;
    struct probes *probes = &rewrite->probes;
    const struct flow *flow = &rewrite->flow;
    int error = in_registers ? trips_find(&probes->trips, flow) : 0;

    if (!error && in_registers)
        error = tails_find(&probes->tails, flow);
    if (!error)
        error = spanning_tree_place_probes(probes, flow, rewrite->whole_grid, &rewrite->plan);
    if (!error && rewrite->plan.failed)
        error = -ENOMEM;
    rewrite->emitter.by_thread = limit.style == COUNT_BY_THREAD;
    if (!error && in_registers)
        error = registers_assign(probes, flow, limit.registers ? limit.spare_registers : UINT_MAX);
    if (!error)
        error = flush_place(probes, flow);
    return error ? error : emit_function(&rewrite->emitter, flow, probes, &rewrite->plan);
}

int rewrite_finish_plan(struct rewrite *rewrite, uint64_t plain_size, struct buffer *plan,
                        struct buffer *declarations)
{
    uint64_t budget =
        rewrite->options->relocatable ? PLAN_RELOCATABLE_SHARD_BUDGET : PLAN_SHARD_BUDGET;
    struct gpuprof_plan header;
    int error = plan_finish(&rewrite->plan, plain_size, budget, &header, plan);

    if (!error)
        code_storage(&rewrite->emitter, &header, declarations);
    return error ? error : buffer_status(declarations);
}

void rewrite_declare_array(const struct rewrite *rewrite, const char *prefix, struct span bytes,
                           size_t width, struct buffer *declarations)
{
    buffer_printf(declarations, ".weak .global .align 8 .u%zu %s%s[%zu] = {", 8 * width, prefix,
                  rewrite->emitter.id, bytes.size / width);
    for (size_t at = 0; at < bytes.size; at += width) {
        buffer_append_decimal(declarations, span_uint(bytes, at, width));
        buffer_append_string(declarations, at + width < bytes.size ? "," : "};\n");
    }
}

static void remove_directive(struct edits *edits, struct directive directive)
{
    if (directive.end > directive.start)
        edits_replace(edits, directive.start, directive.end);
}

/* The limit is within the function's own bounds, which the assembler would warn that it ignores. */
static void limit_registers(struct rewrite *rewrite, const struct function *function)
{
    unsigned limit = ptx_limit_of(rewrite->options, function->name).registers;
    struct edits *edits = &rewrite->emitter.edits;

    if (!limit || (function->most_registers.value && function->most_registers.value <= limit))
        return;
    remove_directive(edits, function->most_registers);
    remove_directive(edits, function->fewest_blocks);
    buffer_printf(edits_insert(edits, function->body), ".%smaxnreg %u\n",
                  function->is_kernel ? "" : "local_", limit);
}

int rewrite_write(struct rewrite *rewrite, struct span declarations, struct buffer *out)
{
    const struct ptx_module *module = &rewrite->module;
    struct edits *edits = &rewrite->emitter.edits;

    if (module->version < OLDEST_VERSION)
        buffer_printf(edits_replace(edits, module->version_token.start, module->version_token.end),
                      "%d.%d", OLDEST_VERSION / 10, OLDEST_VERSION % 10);
    buffer_append_span(edits_insert(edits, module->header_end), declarations);
    for (size_t i = 0; i < module->functions.count; i++)
        limit_registers(rewrite, &module->functions.items[i]);
    return edits_apply(edits, module->text, out);
}

int rewrite_limits_alone(struct span text, const struct ptx_options *options, struct buffer *out,
                         struct fault *fault)
{
    struct rewrite rewrite;
    int error = rewrite_open(&rewrite, text, options, fault);

    if (!error)
        error = rewrite_write(&rewrite, (struct span){0}, out);
    rewrite_close(&rewrite);
    return error;
}
