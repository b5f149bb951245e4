#include "ptx/count/emit.h"

#include <errno.h>

#include "base/sort.h"
#include "ptx/count/held.h"

/* Something to do on an arc, in this order. */
struct action {
    uint32_t arc;
    enum {
        CARRY,
        INCREMENT,
        ADD_TRIPS,
        FLUSH,
        LEAVE_BY_SHARED_FLUSH,
        ZERO,
        START_TRIPS,
    } kind;
    struct held subject;
};

struct loop_probes {
    struct held held;
    const struct probe *by_trips;
};

struct placer {
    struct emitter *emitter;
    const struct flow *flow;
    const struct probes *probes;
    struct loop_probes *loops;
    ARRAY(struct action) actions;
};

static void put_increment(struct emitter *emitter, const struct probe *probe)
{
    if (probe->packing)
        held_increment(emitter, probe);
    else
        code_update_memory(emitter, probe);
}

static void put_action(struct placer *placer, const struct action *action)
{
    const struct arc *arc = &placer->flow->arcs.items[action->arc];
    const struct block *blocks = placer->flow->blocks.items;
    const struct probe *probe = action->subject.probes;
    struct loop_trips trips = trips_of(&placer->probes->trips, probe->home);
    struct emitter *emitter = placer->emitter;

    switch (action->kind) {
    case CARRY:
        held_carry(emitter, action->subject);
        break;
    case INCREMENT:
        put_increment(emitter, probe);
        break;
    case ADD_TRIPS:
        held_add_trips(emitter, probe, trips, blocks[arc->from].rank >= blocks[trips.block].rank);
        break;
    case FLUSH:
        held_flush(emitter, action->subject);
        break;
    case LEAVE_BY_SHARED_FLUSH:
        code_put(emitter, "bra $gp?_end#;\n", tails_shared_by(&placer->probes->tails, arc));
        break;
    case ZERO:
        held_zero(emitter, action->subject);
        break;
    case START_TRIPS:
        held_start_trips(emitter, probe, trips);
    }
}

static void put_actions(struct placer *placer, const struct action *actions, size_t count)
{
    code_put(placer->emitter, "\n");
    for (size_t i = 0; i < count; i++)
        put_action(placer, &actions[i]);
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
    buffer_append_span(out, ptx_instruction_text(emitter->module, branch));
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

static int by_register(const void *left, const void *right)
{
    const struct probe *a = left, *b = right;

    ORDER_BY(a->holder, b->holder);
    ORDER_BY(!a->packing, !b->packing);
    ORDER_BY(a->packing, b->packing);
    ORDER_BY(a->home, b->home);
    ORDER_BY(a->slot, b->slot);
    return 0;
}

/* Blocks come before edges, and so does their code where both go in the same place. */
static int by_arc(const void *left, const void *right)
{
    const struct action *a = left, *b = right;

    ORDER_BY(a->arc, b->arc);
    ORDER_BY(a->kind, b->kind);
    return (a->subject.probes > b->subject.probes) - (a->subject.probes < b->subject.probes);
}

static void add_action(struct placer *placer, struct action action)
{
    placer->emitter->edits.text.failed |= !array_push(&placer->actions, action);
}

/* Probes of one home and packing share registers, and one check for carries. */
static void place_field(struct placer *placer, struct probe *probe, bool first)
{
    struct packing_form form = packing_form(probe->packing);

    first = first || probe[-1].home != probe->home || probe[-1].packing != probe->packing;
    probe->field = first ? 0 : (probe[-1].field + 1) % form.in_register;
    if (!probe->home || !form.carry_bit)
        return;
    if (first)
        add_action(placer, (struct action){
                               placer->flow->loops.items[probe->home].header, CARRY, {probe, 0}});
    if (placer->actions.count)
        placer->actions.items[placer->actions.count - 1].subject.count++;
}

static void place_slots(struct placer *placer, struct probes *probes, struct plan *plan)
{
    uint32_t first_slot = plan->slots.count - probes->list.count - probes->copies.count;

    array_sort(&probes->list, by_register);
    for (uint32_t i = 0; i < probes->list.count; i++) {
        struct probe *probe = &probes->list.items[i];
        struct held *held = &placer->loops[probe->holder].held;

        plan->slots.items[probe->slot] = first_slot + i;
        probe->slot = first_slot + i;
        if (probe->packing && !held->count++)
            held->probes = probe;
        if (probe->packing)
            place_field(placer, probe, held->count == 1);
        if (probe->by_trips)
            placer->loops[probe->home].by_trips = probe;
    }
    for (uint32_t i = 0; i < probes->copies.count; i++) {
        struct probe_copy *copy = &probes->copies.items[i];
        struct probe place =
            probes->list.items[plan->slots.items[copy->original_slot] - first_slot];

        plan->slots.items[copy->probe.slot] = first_slot + probes->list.count + i;
        place.arc = copy->probe.arc;
        place.statement = copy->probe.statement;
        copy->probe = place;
    }
}

/*
 * An inner loop's registers are zero between its runs anyway. But ptxas does not see that, and
 * would keep those of every inner loop alive all the way round the outer one.
 */
static void act_on_loop_borders(struct placer *placer)
{
    const struct flow *flow = placer->flow;

    for (uint32_t number = flow_entry_arc(flow) + 1; number < flow->arcs.count; number++) {
        const struct arc *edge = &flow->arcs.items[number];
        uint32_t from = flow_loop_of(flow, edge->from), to = flow_loop_of(flow, edge->to);

        for (uint32_t loop = to; loop != edge->loop; loop = flow->loops.items[loop].parent)
            if (placer->loops[loop].held.count && flow->loops.items[loop].parent &&
                edge->kind != ARC_TABLE)
                add_action(placer, (struct action){number, ZERO, placer->loops[loop].held});
        if (from != to && placer->loops[from].by_trips)
            add_action(placer,
                       (struct action){number, ADD_TRIPS, {placer->loops[from].by_trips, 1}});
        if (from != to && placer->loops[to].by_trips)
            add_action(placer,
                       (struct action){number, START_TRIPS, {placer->loops[to].by_trips, 1}});
    }
}

static void put_actions_on_arcs(struct placer *placer)
{
    struct action *actions = placer->actions.items;

    array_sort(&placer->actions, by_arc);
    for (size_t first = 0, end; first < placer->actions.count; first = end) {
        for (end = first; end < placer->actions.count && actions[end].arc == actions[first].arc;)
            end++;
        put_on_arc(placer, actions + first, end - first);
    }
}

static bool is_for_first_thread(const struct probe *probe)
{
    return probe->kind == PROBE_GRID || probe->kind == PROBE_LAUNCHES;
}

static void put_prologue(struct placer *placer)
{
    const struct probe *list = placer->probes->list.items, *first_thread[2];
    size_t count = 0;

    edits_insert(&placer->emitter->edits, placer->flow->function->body + 1);
    for (size_t loop = 0; loop < placer->flow->loops.count; loop++)
        held_declare(placer->emitter, placer->loops[loop].held);
    for (size_t i = 0; i < placer->probes->list.count && count < COUNT_OF(first_thread); i++)
        if (is_for_first_thread(&list[i]))
            first_thread[count++] = &list[i];
    if (count)
        code_count_launch(placer->emitter, first_thread, count);
}

/* The first `ret` is for code that runs off the function's end. */
static void put_shared_flushes(struct placer *placer)
{
    const struct probes *probes = placer->probes;
    bool *done = calloc(placer->flow->blocks.count, sizeof(*done));

    edits_insert(&placer->emitter->edits, placer->flow->function->body_end)->failed |= !done;
    for (size_t i = 0; done && i < probes->flushes.count; i++) {
        const struct flush *flush = &probes->flushes.items[i];
        uint32_t tail = flush->shared
                            ? tails_shared_by(&probes->tails, &placer->flow->arcs.items[flush->arc])
                            : PTX_NONE;

        if (tail == PTX_NONE || done[tail])
            continue;
        done[tail] = true;
        code_put(placer->emitter, "ret;\n$gp?_end#:", tail);
        held_flush(placer->emitter, placer->loops[0].held);
        code_put(placer->emitter, "ret;\n");
    }
    free(done);
}

/* The probes, and then their copies. */
static const struct probe *nth_probe(const struct probes *probes, size_t n)
{
    return n < probes->list.count ? &probes->list.items[n]
                                  : &probes->copies.items[n - probes->list.count].probe;
}

static void put_function(struct placer *placer)
{
    const struct probes *probes = placer->probes;
    size_t count = probes->list.count + probes->copies.count;

    put_prologue(placer);
    for (size_t i = 0; i < count; i++) {
        const struct probe *probe = nth_probe(probes, i);

        if (!probe->statement && !probe->by_trips && !is_for_first_thread(probe))
            add_action(placer, (struct action){probe->arc, INCREMENT, {probe, 1}});
    }
    for (size_t i = 0; i < probes->flushes.count; i++) {
        const struct flush *flush = &probes->flushes.items[i];

        add_action(placer,
                   (struct action){flush->arc, flush->shared ? LEAVE_BY_SHARED_FLUSH : FLUSH,
                                   placer->loops[flush->loop].held});
    }
    act_on_loop_borders(placer);
    put_actions_on_arcs(placer);

    for (size_t i = 0; i < count; i++) {
        if (nth_probe(probes, i)->statement) {
            edits_insert(&placer->emitter->edits, nth_probe(probes, i)->statement->start);
            put_increment(placer->emitter, nth_probe(probes, i));
        }
    }
    put_shared_flushes(placer);
}

int emit_function(struct emitter *emitter, const struct flow *flow, struct probes *probes,
                  struct plan *plan)
{
    struct placer placer = {.emitter = emitter, .flow = flow, .probes = probes};
    int error = -ENOMEM;

    if (!probes->list.count)
        return 0;
    placer.loops = calloc(flow->loops.count, sizeof(*placer.loops));
    if (placer.loops) {
        place_slots(&placer, probes, plan);
        put_function(&placer);
        error = buffer_status(&emitter->edits.text);
    }
    free(placer.loops);
    free(placer.actions.items);
    return error;
}
