#include "ptx/instrument.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "profile/unit.h"
#include "ptx/lines/block_lines.h"
#include "ptx/lines/records.h"
#include "ptx/rewrite.h"

struct instrumenter {
    const struct instrument_request *request;
    struct rewrite rewrite;
    struct lines lines;
    ARRAY(struct term) warps; /* For each block of the current function. */
};

static int instrument_function(struct instrumenter *instrumenter, const struct function *function)
{
    struct rewrite *rewrite = &instrumenter->rewrite;
    const struct flow *flow = &rewrite->flow;
    bool count_warps = instrumenter->request->records.count_warps;
    int error = rewrite_begin_function(rewrite, function);
    struct term launches = {0};

    if (!error && !array_reset(&instrumenter->warps, flow->blocks.count))
        error = -ENOMEM;
    if (error)
        return error;
    for (uint32_t number = 0; number < flow->arcs.count; number++) {
        const struct arc *arc = &flow->arcs.items[number];

        rewrite->probes.wanted.items[number] = arc->kind < ARC_TABLE;
        /* Warps split and join, so none of their counts follows from others. */
        if (count_warps && arc->kind == ARC_BLOCK && flow->blocks.items[number].reachable &&
            !flow_ends_at(flow, number))
            instrumenter->warps.items[number] =
                probes_add(&rewrite->probes, (struct probe){.arc = number, .kind = PROBE_WARPS},
                           &rewrite->plan);
    }
    if (function->is_kernel)
        launches = probes_add(&rewrite->probes,
                              (struct probe){.arc = flow_entry_arc(flow), .kind = PROBE_LAUNCHES},
                              &rewrite->plan);
    error = rewrite_count_function(rewrite);
    return error ? error
                 : block_lines_add(&instrumenter->lines, flow, rewrite->probes.terms.items,
                                   count_warps ? instrumenter->warps.items : NULL, launches);
}

static bool is_wanted(const struct instrument_request *request, const struct function *function)
{
    return !function->is_kernel || !request->wants_kernel ||
           request->wants_kernel(function->name, request->records.context);
}

static int instrument_functions(struct instrumenter *instrumenter)
{
    const struct ptx_module *module = &instrumenter->rewrite.module;
    const struct function *functions = module->functions.items;
    bool any_wanted = instrumenter->request->options.relocatable;
    int error = 0;

    for (size_t i = 0; i < module->functions.count; i++)
        any_wanted |= functions[i].is_kernel && is_wanted(instrumenter->request, &functions[i]);
    for (size_t i = 0; any_wanted && !error && i < module->functions.count; i++)
        if (is_wanted(instrumenter->request, &functions[i]) &&
            ptx_limit_of(&instrumenter->request->options, functions[i].name).style !=
                COUNT_NOTHING &&
            lines_cover(&instrumenter->lines, &functions[i]))
            error = instrument_function(instrumenter, &functions[i]);
    lines_drop_call_overhead(&instrumenter->lines);
    return error || instrumenter->lines.list.count ? error : -ENOENT;
}

static int write_result(struct instrumenter *instrumenter, struct instrumented *result)
{
    struct buffer declarations = {0};
    struct profile profile = {0};
    int error = records_from_lines(&instrumenter->lines, &instrumenter->request->records, &profile);

    if (!error)
        error = unit_encode(&profile, "", &result->unit);
    if (!error)
        error = rewrite_finish_plan(&instrumenter->rewrite, unit_plain_size(&profile),
                                    &result->plan, &declarations);
    if (!error)
        error = rewrite_write(&instrumenter->rewrite, buffer_span(&declarations), &result->text);
    profile_free(&profile);
    buffer_free(&declarations);
    return error;
}

int ptx_instrument(struct span text, const struct instrument_request *request,
                   struct instrumented *result, struct fault *fault)
{
    struct instrumenter instrumenter = {.request = request};
    struct rewrite *rewrite = &instrumenter.rewrite;
    int error = rewrite_open(rewrite, text, &request->options, fault);

    snprintf(result->id, sizeof(result->id), "%016" PRIx64, hash_bytes(0, text));
    memcpy(rewrite->emitter.id, result->id, sizeof(result->id));
    if (!error)
        error = lines_open(&instrumenter.lines, &rewrite->module, &rewrite->plan);
    if (!error)
        error = block_lines_prepare(&instrumenter.lines);
    if (!error)
        error = instrument_functions(&instrumenter);
    if (!error)
        error = write_result(&instrumenter, result);
    lines_close(&instrumenter.lines);
    rewrite_close(rewrite);
    free(instrumenter.warps.items);
    return error;
}

void instrumented_free(struct instrumented *result)
{
    buffer_free(&result->text);
    buffer_free(&result->unit);
    buffer_free(&result->plan);
    *result = (struct instrumented){0};
}
