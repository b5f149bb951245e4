#include "ptx/marks.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "profile/unit.h"
#include "ptx/lines/block_lines.h"
#include "ptx/lines/marked_lines.h"
#include "ptx/lines/records.h"
#include "ptx/rewrite.h"

struct mark_counter {
    struct rewrite rewrite;
    struct lines lines;
    struct marked_lines marked;
    ARRAY(struct term) marks;
    ARRAY(bool) has_marks; /* For each function of the PTX. */
};

static uint32_t mark_of(const struct mark_counter *counter, const struct statement *statement)
{
    struct lexer operands;
    uint64_t mark;

    return statement->kind == STATEMENT_PLAIN && !statement_is_guarded(statement) &&
                   span_is(ptx_opcode(&counter->rewrite.module, statement, &operands), PTX_MARK) &&
                   lexer_number(&operands, &mark) && mark < counter->marks.count
               ? mark
               : NO_MARK;
}

static bool is_uncounted(const struct mark_counter *counter, const struct function *function)
{
    return ptx_limit_of(counter->rewrite.options, function->name).style == COUNT_NOTHING;
}

static void take_marks_out(struct mark_counter *counter, size_t position, struct buffer *unwanted)
{
    struct rewrite *rewrite = &counter->rewrite;
    const struct function *function = &rewrite->module.functions.items[position];
    bool is_wanted = !is_uncounted(counter, function);

    for (uint32_t i = 0; i < function->statement_count; i++) {
        struct statement *statement =
            &rewrite->module.statements.items[function->first_statement + i];
        uint32_t mark = mark_of(counter, statement);

        if (mark == NO_MARK)
            continue;
        statement->removed = true;
        edits_replace(&rewrite->emitter.edits, statement->start, statement->end);
        counter->has_marks.items[position] = true;
        if (!is_wanted)
            buffer_append(unwanted, &mark, sizeof(mark));
        else if (!counter->marks.items[mark].factor)
            counter->marks.items[mark] = (struct term){plan_new_scratch(&rewrite->plan), 1};
    }
}

static int count_function(struct mark_counter *counter, const struct function *function)
{
    struct rewrite *rewrite = &counter->rewrite;
    const struct flow *flow = &rewrite->flow;
    int error = rewrite_begin_function(rewrite, function);
    struct term launches = {0};

    if (error)
        return error;
    for (uint32_t number = 0; number <= flow_entry_arc(flow); number++)
        rewrite->probes.wanted.items[number] = true;
    if (function->is_kernel)
        launches = probes_add(&rewrite->probes,
                              (struct probe){.arc = flow_entry_arc(flow), .kind = PROBE_LAUNCHES},
                              &rewrite->plan);
    error = rewrite_count_function(rewrite);
    for (uint32_t i = 0; !error && i < function->statement_count; i++) {
        const struct statement *statement =
            &rewrite->module.statements.items[function->first_statement + i];

        if (statement->removed)
            plan_add(&rewrite->plan, counter->marks.items[mark_of(counter, statement)].value,
                     rewrite->probes.terms.items[flow->block_of.items[i]]);
    }
    if (!error)
        error = marked_lines_add_instructions(&counter->marked, flow, rewrite->probes.terms.items);
    return error ? error
                 : block_lines_add_totals(&counter->lines, flow, rewrite->probes.terms.items, NULL,
                                          launches);
}

/* Overloads have the same name, so each name gets its function's hash. */
static bool refuse_name(struct span name, uint64_t hash, void *context)
{
    (void)name, (void)hash, (void)context;
    return false;
}

static int make_unit(struct mark_counter *counter, const char *profile_name, struct buffer *unit,
                     struct buffer *plan, struct buffer *declarations)
{
    struct profile profile = {0};
    int error = records_from_lines(&counter->lines,
                                   &(struct record_options){.claim_name = refuse_name}, &profile);

    if (!error)
        error = unit_encode(&profile, profile_name, unit);
    if (!error)
        error =
            rewrite_finish_plan(&counter->rewrite, unit_plain_size(&profile), plan, declarations);
    profile_free(&profile);
    return error;
}

static int write_module(struct mark_counter *counter, const char *profile_name, struct buffer *out)
{
    struct buffer unit = {0}, plan = {0}, declarations = {0};
    struct rewrite *rewrite = &counter->rewrite;
    int error = make_unit(counter, profile_name, &unit, &plan, &declarations);

    rewrite_declare_array(rewrite, GPUPROF_PLAN_PREFIX, buffer_span(&plan), sizeof(uint32_t),
                          &declarations);
    /* ptxas takes its time by the number, not by the byte. */
    rewrite_declare_array(rewrite, GPUPROF_UNIT_PREFIX, buffer_span(&unit), sizeof(uint64_t),
                          &declarations);
    if (!error)
        error = buffer_status(&declarations);
    if (!error)
        error = rewrite_write(rewrite, buffer_span(&declarations), out);
    buffer_free(&unit);
    buffer_free(&plan);
    buffer_free(&declarations);
    return error;
}

/* -ENOENT if the marks stand for no line. */
static int count_module(struct mark_counter *counter, struct buffer *unwanted)
{
    const struct ptx_module *module = &counter->rewrite.module;
    int error;

    for (size_t i = 0; i < module->functions.count; i++)
        take_marks_out(counter, i, unwanted);
    error = marked_lines_list(&counter->marked);
    if (error || !counter->lines.list.count)
        return error ? error : -ENOENT;
    for (size_t i = 0; !error && i < module->functions.count; i++)
        if (counter->has_marks.items[i] && !is_uncounted(counter, &module->functions.items[i]))
            error = count_function(counter, &module->functions.items[i]);
    marked_lines_add_steps(&counter->marked);
    return error;
}

static int open_counter(struct mark_counter *counter, struct span text, const struct mark_map *map,
                        const struct ptx_options *options, struct fault *fault)
{
    struct rewrite *rewrite = &counter->rewrite;
    int error = rewrite_open(rewrite, text, options, fault);

    snprintf(rewrite->emitter.id, sizeof(rewrite->emitter.id), "%016" PRIx64,
             hash_bytes(mark_map_hash(map), text));
    if (!error && !(array_reset(&counter->marks, map->owners.count) &&
                    array_reset(&counter->has_marks, rewrite->module.functions.count)))
        error = -ENOMEM;
    counter->marked = (struct marked_lines){map, &counter->lines, .marks = counter->marks.items};
    return error ? error : lines_open(&counter->lines, &rewrite->module, &rewrite->plan);
}

static void close_counter(struct mark_counter *counter)
{
    marked_lines_free(&counter->marked);
    lines_close(&counter->lines);
    rewrite_close(&counter->rewrite);
    free(counter->marks.items);
    free(counter->has_marks.items);
}

/* With them, the cubin would hold the whole text of the PTX, its unit included. */
static void drop_locations(struct rewrite *rewrite)
{
    for (size_t i = 0; i < rewrite->module.statements.count; i++) {
        const struct statement *statement = &rewrite->module.statements.items[i];

        if (statement->kind == STATEMENT_LOCATION)
            edits_replace(&rewrite->emitter.edits, statement->start, statement->end);
    }
}

int ptx_count_marks(struct span text, const struct marks_request *request, struct buffer *out,
                    struct buffer *unwanted, struct fault *fault)
{
    struct mark_counter counter = {0};
    int error = open_counter(&counter, text, request->map, &request->options, fault);

    if (!error)
        error = count_module(&counter, unwanted);
    if (request->drops_lines)
        drop_locations(&counter.rewrite);
    if (!error)
        error = write_module(&counter, request->profile_name, out);
    else if (error == -ENOENT)
        error = rewrite_write(&counter.rewrite, (struct span){0}, out);
    close_counter(&counter);
    return error;
}

static bool wants_every_kernel(const struct ptx_module *module,
                               const struct instrument_request *request)
{
    for (size_t i = 0; request->wants_kernel && i < module->functions.count; i++)
        if (module->functions.items[i].is_kernel &&
            !request->wants_kernel(module->functions.items[i].name, request->records.context))
            return false;
    return true;
}

/* Lines whose marks were left uncounted would pass for lines that never ran: it is all or none. */
int ptx_instrument_marks(struct span text, const struct mark_map *map,
                         const struct instrument_request *request, struct instrumented *result,
                         struct fault *fault)
{
    struct buffer unwanted = {0}, declarations = {0};
    struct mark_counter counter = {0};
    int error = open_counter(&counter, text, map, &request->options, fault);

    memcpy(result->id, counter.rewrite.emitter.id, sizeof(result->id));
    if (!error)
        error = wants_every_kernel(&counter.rewrite.module, request)
                    ? count_module(&counter, &unwanted)
                    : -ENOENT;
    if (!error && unwanted.size)
        error = fault_set(fault, E2BIG,
                          "counters would cost it stack or registers that the program may need");
    if (!error)
        error = make_unit(&counter, "", &result->unit, &result->plan, &declarations);
    if (!error)
        error = rewrite_write(&counter.rewrite, buffer_span(&declarations), &result->text);
    close_counter(&counter);
    buffer_free(&unwanted);
    buffer_free(&declarations);
    return error;
}
