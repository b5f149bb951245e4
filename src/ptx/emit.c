#include "ptx/emit.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "ptx/code.h"

/* Something to do on an arc: raise a probe, or if there is none, flush a loop. */
struct action {
    uint32_t arc, loop;
    const struct probe *probe;
};

struct placer {
    struct emitter *emitter;
    const struct flow *flow;
    struct held *held; /* For each loop. */
    ARRAY(struct action) actions;
};

void emit_load_base(const struct emitter *emitter, struct span destination, struct buffer *out)
{
    buffer_append_string(out, emitter->constant_base ? "ld.const.u64 " : "ld.global.nc.u64 ");
    buffer_append_span(out, destination);
    buffer_append_string(out, ",[" GPUPROF_BASE_PREFIX);
    buffer_append_string(out, emitter->id);
    buffer_append_string(out, "];");
}

static void put_actions(struct placer *placer, const struct action *actions, size_t count)
{
    code_put(placer->emitter, "\n");
    for (size_t i = 0; i < count; i++) {
        if (actions[i].probe)
            code_raise(placer->emitter, actions[i].probe, placer->held[actions[i].loop]);
        else
            code_flush(placer->emitter, placer->held[actions[i].loop]);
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

static int by_storage(const void *left, const void *right)
{
    const struct probe *a = left, *b = right;

    if (a->holder != b->holder)
        return a->holder < b->holder ? -1 : 1;
    if (a->storage != b->storage)
        return a->storage < b->storage ? -1 : 1;
    return a->slot < b->slot ? -1 : 1;
}

/* Blocks come before edges, and so does their code where both go in the same place. */
static int by_arc(const void *left, const void *right)
{
    const struct action *a = left, *b = right;

    if (a->arc != b->arc)
        return a->arc < b->arc ? -1 : 1;
    if (a->probe != b->probe)
        return !b->probe || (a->probe && a->probe < b->probe) ? -1 : 1;
    return (a->loop < b->loop) - (a->loop > b->loop);
}

static void group_probes(struct placer *placer, struct probes *probes, struct plan *plan)
{
    uint32_t first_slot = plan->slots.count - probes->list.count;

    qsort(probes->list.items, probes->list.count, sizeof(struct probe), by_storage);
    for (uint32_t i = 0; i < probes->list.count; i++) {
        struct probe *probe = &probes->list.items[i];
        struct held *held = &placer->held[probe->holder];

        plan->slots.items[probe->slot] = first_slot + i;
        probe->slot = first_slot + i;
        if (probe->storage && !held->count++)
            held->probes = probe;
    }
}

static void put_function(struct placer *placer, const struct probes *probes)
{
    struct action *actions = placer->actions.items;
    size_t count = 0;

    edits_insert(&placer->emitter->edits, placer->flow->function->body + 1);
    for (size_t loop = 0; loop < placer->flow->loops.count; loop++)
        code_declare(placer->emitter, placer->held[loop]);

    for (size_t i = 0; i < probes->list.count; i++) {
        const struct probe *probe = &probes->list.items[i];

        actions[count] = (struct action){probe->arc, probe->holder, probe};
        if (probe->statement) {
            edits_insert(&placer->emitter->edits, probe->statement->start);
            put_actions(placer, &actions[count], 1);
        } else {
            count++;
        }
    }
    for (size_t i = 0; i < probes->flushes.count; i++)
        actions[count++] =
            (struct action){probes->flushes.items[i].arc, probes->flushes.items[i].loop, NULL};
    qsort(actions, count, sizeof(*actions), by_arc);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first; end < count && actions[end].arc == actions[first].arc;)
            end++;
        put_on_arc(placer, actions + first, end - first);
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
    if (placer.held && array_reset(&placer.actions, probes->list.count + probes->flushes.count)) {
        group_probes(&placer, probes, plan);
        put_function(&placer, probes);
        error = buffer_status(&emitter->edits.text);
    }
    free(placer.held);
    free(placer.actions.items);
    return error;
}

void emit_storage(struct emitter *emitter, const struct gpuprof_plan *plan, struct buffer *out)
{
    uint64_t words = plan->shard_start + (uint64_t)plan->shard_count * plan->shard_stride;

    code_complete(emitter, plan);
    buffer_printf(out,
                  "\n.weak .global .align 128 .b8 " GPUPROF_COUNTS_PREFIX "%s[%" PRIu64 "];"
                  "\n.weak .%s .align 8 .u64 " GPUPROF_BASE_PREFIX "%s = " GPUPROF_COUNTS_PREFIX
                  "%s;\n",
                  emitter->id, 8 * words, emitter->constant_base ? "const" : "global", emitter->id,
                  emitter->id);
}

void emitter_free(struct emitter *emitter)
{
    edits_free(&emitter->edits);
    free(emitter->shard_picks.items);
}
