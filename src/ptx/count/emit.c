#include "ptx/count/emit.h"

#include <errno.h>
#include <stdlib.h>

/* Something to do on an arc, in this order. */
struct action {
    uint32_t arc;
    enum {
        CHECK_OVERFLOW,
        INCREMENT,
        FLUSH,
        ZERO,
    } kind;
    struct held subject;
};

struct placer {
    struct emitter *emitter;
    const struct flow *flow;
    struct held *held; /* For each loop. */
    ARRAY(struct action) actions;
};

static void put_actions(struct placer *placer, const struct action *actions, size_t count)
{
    code_put(placer->emitter, "\n");
    for (const struct action *action = actions; action < actions + count; action++) {
        if (action->kind == CHECK_OVERFLOW)
            code_check_overflow(placer->emitter, action->subject);
        else if (action->kind == INCREMENT)
            code_increment(placer->emitter, action->subject.probes);
        else if (action->kind == FLUSH)
            code_flush(placer->emitter, action->subject);
        else
            code_zero(placer->emitter, action->subject);
    }
}

/* After the labels, and after a .pragma, which must come first in a loop. */
static uint32_t block_start(const struct flow *flow, uint32_t number)
{
    const struct block *block = &flow->blocks.items[number];

    for (uint32_t i = block->first; i < block->end; i++)
        if (flow->module->statements.items[i].kind >= STATEMENT_PLAIN)
            return flow->module->statements.items[i].start;
    return flow_last_statement(flow, number)->end;
}

/* "@p bra L" becomes "@!p bra on; ...; bra L; on:", which is right in whatever scope it stands. */
static void put_detour(struct placer *placer, const struct statement *branch,
                       const struct action *actions, size_t count)
{
    struct emitter *emitter = placer->emitter;
    struct buffer *out = edits_replace(&emitter->edits, branch->start, branch->end);
    uint32_t label = emitter->labels++;

    code_opposite_guard(emitter, branch);
    code_put(emitter, "bra $gp?_#;", label);
    put_actions(placer, actions, count);
    buffer_append(out, emitter->module->text.data + branch->opcode, branch->end - branch->opcode);
    code_put(emitter, "\n$gp?_#:", label);
}

static void put_on_arc(struct placer *placer, const struct action *actions, size_t count)
{
    const struct flow *flow = placer->flow;
    const struct arc *arc = &flow->arcs.items[actions->arc];
    uint32_t at = flow->function->body + 1;

    if (arc->kind == ARC_TAKEN) {
        put_detour(placer, flow_last_statement(flow, arc->from), actions, count);
        return;
    }
    if (arc->kind == ARC_BLOCK)
        at = block_start(flow, arc->from);
    else if (arc->kind == ARC_FALL)
        at = flow_last_statement(flow, arc->from)->end;
    else if (arc->kind == ARC_JUMP)
        at = flow_last_statement(flow, arc->from)->start;
    edits_insert(&placer->emitter->edits, at);
    put_actions(placer, actions, count);
}

static uint32_t loop_of(const struct flow *flow, const struct probe *probe)
{
    return flow->arcs.items[probe->arc].loop;
}

static int by_register(const void *left, const void *right, void *flow)
{
    const struct probe *a = left, *b = right;

    if (a->holder != b->holder)
        return a->holder < b->holder ? -1 : 1;
    if (a->bits != b->bits)
        return a->bits > b->bits ? -1 : 1;
    if (loop_of(flow, a) != loop_of(flow, b))
        return loop_of(flow, a) < loop_of(flow, b) ? -1 : 1;
    return a->slot < b->slot ? -1 : 1;
}

/* Blocks come before edges, and so does their code where both go in the same place. */
static int by_arc(const void *left, const void *right)
{
    const struct action *a = left, *b = right;

    if (a->arc != b->arc)
        return a->arc < b->arc ? -1 : 1;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    return (a->subject.probes > b->subject.probes) - (a->subject.probes < b->subject.probes);
}

static void add_action(struct placer *placer, struct action action)
{
    placer->emitter->edits.text.failed |= !array_push(&placer->actions, action);
}

/* The fields of one loop's own probes share registers, and one check against overflow. */
static void place_field(struct placer *placer, struct probe *probe, bool first)
{
    uint32_t loop = loop_of(placer->flow, probe);

    probe->field = first ? 0 : (probe[-1].field + 1) % (32 / probe->bits);
    probe->leads = first && loop;
    if (probe->leads)
        add_action(placer, (struct action){
                               placer->flow->loops.items[loop].header, CHECK_OVERFLOW, {probe, 0}});
    if (loop && placer->actions.count)
        placer->actions.items[placer->actions.count - 1].subject.count++;
}

static void group_probes(struct placer *placer, struct probes *probes, struct plan *plan)
{
    uint32_t first_slot = plan->slots.count - probes->list.count;
    const struct flow *flow = placer->flow;

    qsort_r(probes->list.items, probes->list.count, sizeof(struct probe), by_register,
            (void *)flow);
    for (uint32_t i = 0; i < probes->list.count; i++) {
        struct probe *probe = &probes->list.items[i];
        struct held *held = &placer->held[probe->holder];

        plan->slots.items[probe->slot] = first_slot + i;
        probe->slot = first_slot + i;
        if (probe->bits && !held->count++)
            held->probes = probe;
        if (probe->bits && probe->bits != WHOLE_COUNTER_BITS)
            place_field(placer, probe,
                        held->count == 1 || loop_of(flow, probe - 1) != loop_of(flow, probe));
    }
}

/*
 * An inner loop's registers are zero between its runs anyway. But ptxas does not see that, and
 * would keep those of every inner loop alive all the way round the outer one.
 */
static void zero_on_entries(struct placer *placer)
{
    const struct flow *flow = placer->flow;

    for (uint32_t number = flow_entry_arc(flow) + 1; number < flow->arcs.count; number++) {
        const struct arc *edge = &flow->arcs.items[number];

        for (uint32_t loop = flow_loop_of(flow, edge->to); loop != edge->loop;
             loop = flow->loops.items[loop].parent)
            if (placer->held[loop].count && flow->loops.items[loop].parent &&
                edge->kind != ARC_TABLE)
                add_action(placer, (struct action){number, ZERO, placer->held[loop]});
    }
}

static void put_actions_on_arcs(struct placer *placer)
{
    struct action *actions = placer->actions.items;

    if (!actions)
        return;
    qsort(actions, placer->actions.count, sizeof(*actions), by_arc);
    for (size_t first = 0, end; first < placer->actions.count; first = end) {
        for (end = first; end < placer->actions.count && actions[end].arc == actions[first].arc;)
            end++;
        put_on_arc(placer, actions + first, end - first);
    }
}

static void put_function(struct placer *placer, const struct probes *probes)
{
    edits_insert(&placer->emitter->edits, placer->flow->function->body + 1);
    for (size_t loop = 0; loop < placer->flow->loops.count; loop++)
        code_declare(placer->emitter, placer->held[loop]);

    for (size_t i = 0; i < probes->list.count; i++)
        if (!probes->list.items[i].statement)
            add_action(
                placer,
                (struct action){probes->list.items[i].arc, INCREMENT, {&probes->list.items[i], 1}});
    for (size_t i = 0; i < probes->flushes.count; i++)
        add_action(placer, (struct action){probes->flushes.items[i].arc, FLUSH,
                                           placer->held[probes->flushes.items[i].loop]});
    zero_on_entries(placer);
    put_actions_on_arcs(placer);

    for (size_t i = 0; i < probes->list.count; i++) {
        if (probes->list.items[i].statement) {
            edits_insert(&placer->emitter->edits, probes->list.items[i].statement->start);
            code_increment(placer->emitter, &probes->list.items[i]);
        }
    }
}

int emit_function(struct emitter *emitter, const struct flow *flow, struct probes *probes,
                  struct plan *plan)
{
    struct placer placer = {.emitter = emitter, .flow = flow};
    int error = -ENOMEM;

    if (!probes->list.count)
        return 0;
    placer.held = calloc(flow->loops.count, sizeof(*placer.held));
    if (placer.held) {
        group_probes(&placer, probes, plan);
        put_function(&placer, probes);
        error = buffer_status(&emitter->edits.text);
    }
    free(placer.held);
    free(placer.actions.items);
    return error;
}
