#include "ptx/tune.h"

#include <errno.h>
#include <stdlib.h>

#include "base/hash.h"
#include "ptx/rewrite.h"

#define ID_SIZE 16
/* How many statements back to look for an increment with the same guard. */
#define TWIN_DISTANCE 32

struct increment {
    const struct statement *statement;
    uint32_t counter;
    int32_t step;
    /* Of one with a guard. */
    struct term passes;
    size_t probe;
};

struct tuner {
    struct rewrite rewrite;
    const struct variable *counts;
    struct buffer *unwanted;
    ARRAY(struct increment) increments;
};

static bool parse_increment(const struct tuner *tuner, struct lexer *operands,
                            struct increment *increment)
{
    uint64_t offset = 0, step;

    if (!lexer_accept(operands, '[') ||
        !span_equal(lexer_text(operands, lexer_next(operands)), tuner->counts->name) ||
        !lexer_accept(operands, '+') || !lexer_number(operands, &offset) ||
        !lexer_accept(operands, ']') || !lexer_accept(operands, ',') || offset % 8 ||
        offset >= tuner->counts->size)
        return false;
    increment->counter = offset / 8;
    if (!lexer_number(operands, &step) || step > INT32_MAX)
        return false;
    increment->step = (int32_t)step;
    return lexer_accept(operands, ';');
}

/* Takes the increments out, and has the rest of the code find the counts through the base. */
static int find_increments(struct tuner *tuner, const struct function *function)
{
    struct ptx_module *module = &tuner->rewrite.module;
    struct emitter *emitter = &tuner->rewrite.emitter;

    tuner->increments.count = 0;
    for (uint32_t i = 0; i < function->statement_count; i++) {
        struct statement *statement = &module->statements.items[function->first_statement + i];
        struct increment increment = {.statement = statement};
        struct span opcode, destination;
        struct lexer operands;

        if (statement->kind != STATEMENT_PLAIN)
            continue;
        opcode = ptx_opcode(module, statement, &operands);
        if (span_is(opcode, "red.global.add.u64") &&
            parse_increment(tuner, &operands, &increment)) {
            statement->removed = !statement_is_guarded(statement); /* Else a probe stands here. */
            edits_replace(&emitter->edits, statement->start, statement->end);
            if (!array_push(&tuner->increments, increment))
                return -ENOMEM;
        } else if (span_is(opcode, "mov.u64")) {
            destination = lexer_text(&operands, lexer_next(&operands));
            if (lexer_accept(&operands, ',') &&
                span_equal(lexer_text(&operands, lexer_next(&operands)), tuner->counts->name) &&
                lexer_accept(&operands, ';'))
                code_load_base(emitter, destination,
                               edits_replace(&emitter->edits, statement->opcode, statement->end));
        }
    }
    return 0;
}

static uint32_t block_of(const struct rewrite *rewrite, const struct statement *statement)
{
    return rewrite->flow.block_of.items[statement - rewrite->module.statements.items -
                                        rewrite->flow.function->first_statement];
}

/* An instruction's results come before its first comma. */
static bool may_set(const struct ptx_module *module, const struct statement *statement,
                    struct span predicate)
{
    struct lexer operands;
    struct token token;

    ptx_opcode(module, statement, &operands);
    while ((token = lexer_next(&operands)).kind != ',' && token.kind != TOKEN_END)
        if (span_equal(lexer_text(&operands, token), predicate))
            return true;
    return false;
}

/* One condition often serves several selects, each with its own counter. */
static const struct increment *find_same_guard(const struct tuner *tuner,
                                               const struct increment *increment)
{
    const struct rewrite *rewrite = &tuner->rewrite;
    const struct statement *own = increment->statement, *at = own;
    struct lexer guard = {rewrite->module.text, own->start + 1};
    struct span predicate;

    lexer_accept(&guard, '!');
    predicate = lexer_text(&guard, lexer_next(&guard));
    while (increment > tuner->increments.items && own - --at < TWIN_DISTANCE &&
           at->scope == own->scope && block_of(rewrite, at) == block_of(rewrite, own) &&
           !may_set(&rewrite->module, at, predicate)) {
        if (at == increment[-1].statement &&
            span_equal(ptx_guard(&rewrite->module, (--increment)->statement),
                       ptx_guard(&rewrite->module, own)))
            return increment;
    }
    return NULL;
}

static void want_increment(struct tuner *tuner, struct increment *increment)
{
    struct rewrite *rewrite = &tuner->rewrite;
    struct probe probe = {.arc = block_of(rewrite, increment->statement),
                          .statement = increment->statement};
    uint64_t use = hash_mix(1, increment->counter + (UINT64_C(1) << 32)) * increment->step;
    const struct increment *earlier;

    if (!statement_is_guarded(increment->statement)) {
        rewrite->probes.wanted.items[probe.arc] = true;
        rewrite->probes.uses.items[probe.arc] += use;
        return;
    }
    earlier = find_same_guard(tuner, increment);
    increment->probe = earlier ? earlier->probe : rewrite->probes.list.count;
    increment->passes =
        earlier ? earlier->passes : probes_add(&rewrite->probes, probe, &rewrite->plan);
    if (!rewrite->plan.failed)
        rewrite->probes.list.items[increment->probe].use += use;
}

static int tune_function(struct tuner *tuner, const struct function *function)
{
    struct rewrite *rewrite = &tuner->rewrite;
    int error = find_increments(tuner, function);

    if (!error && tuner->increments.count)
        error = rewrite_begin_function(rewrite, function);
    if (error || !tuner->increments.count)
        return error;
    for (size_t i = 0; i < tuner->increments.count; i++) {
        want_increment(tuner, &tuner->increments.items[i]);
        if (tuner->unwanted &&
            ptx_limit_of(rewrite->options, function->name).style == COUNT_NOTHING)
            buffer_append(tuner->unwanted, &tuner->increments.items[i].counter, sizeof(uint32_t));
    }
    error = rewrite_count_function(rewrite);
    for (size_t i = 0; !error && i < tuner->increments.count; i++) {
        const struct increment *increment = &tuner->increments.items[i];
        struct term passes =
            statement_is_guarded(increment->statement)
                ? increment->passes
                : rewrite->probes.terms.items[block_of(rewrite, increment->statement)];

        passes.factor *= increment->step;
        plan_add(&rewrite->plan, plan_counter(increment->counter), passes);
    }
    return error;
}

static int write_unit(struct tuner *tuner, struct buffer *out)
{
    struct rewrite *rewrite = &tuner->rewrite;
    struct buffer plan = {0}, declarations = {0};
    int error = rewrite_finish_plan(rewrite, tuner->counts->size, &plan, &declarations);

    rewrite_declare_array(rewrite, GPUPROF_PLAN_PREFIX, buffer_span(&plan), sizeof(uint32_t),
                          &declarations);
    edits_replace(&rewrite->emitter.edits, tuner->counts->start, tuner->counts->end);
    if (!error)
        error = buffer_status(&declarations);
    if (!error)
        error = rewrite_write(rewrite, buffer_span(&declarations), out);
    buffer_free(&plan);
    buffer_free(&declarations);
    return error;
}

/* The first unit that has counts but no plan. */
static const struct variable *find_untuned(const struct ptx_module *module)
{
    for (size_t i = 0; i < module->variables.count; i++) {
        const struct variable *counts = &module->variables.items[i];
        struct span id = span_skip(counts->name, strlen(GPUPROF_COUNTS_PREFIX));
        const struct variable *next = i + 1 < module->variables.count ? counts + 1 : counts;

        /* Tuning declares the base right after the counts. */
        if (span_starts_with(counts->name, GPUPROF_COUNTS_PREFIX) && id.size == ID_SIZE &&
            !span_starts_with(next->name, GPUPROF_BASE_PREFIX))
            return counts;
    }
    return NULL;
}

/* 1 if a unit was tuned into `out`, 0 if there was none left. */
static int tune_one_unit(struct span text, const struct ptx_options *options, struct buffer *out,
                         struct buffer *unwanted, struct fault *fault)
{
    struct tuner tuner = {.unwanted = unwanted};
    const struct ptx_module *module = &tuner.rewrite.module;
    int error = rewrite_open(&tuner.rewrite, text, options, fault);

    tuner.counts = error ? NULL : find_untuned(module);
    if (tuner.counts) {
        span_read(tuner.counts->name, strlen(GPUPROF_COUNTS_PREFIX), tuner.rewrite.emitter.id,
                  ID_SIZE);
        for (size_t i = 0; !error && i < module->functions.count; i++)
            error = tune_function(&tuner, &module->functions.items[i]);
        if (!error)
            error = write_unit(&tuner, out);
    }
    rewrite_close(&tuner.rewrite);
    free(tuner.increments.items);
    return error ? error : tuner.counts != NULL;
}

/* A module has several units only after link-time optimisation. */
int ptx_tune(struct span text, const struct ptx_options *options, struct buffer *out,
             struct buffer *unwanted, struct fault *fault)
{
    struct buffer current = {0}, next = {0};
    int result;

    while ((result = tune_one_unit(text, options, &next, unwanted, fault)) > 0) {
        buffer_free(&current);
        current = next;
        next = (struct buffer){0};
        text = buffer_span(&current);
    }
    if (!result)
        buffer_append_span(out, text);
    buffer_free(&current);
    buffer_free(&next);
    return result ? result : buffer_status(out);
}
