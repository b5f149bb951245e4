#include "ptx/emit.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* 32 lanes' worth of this many bits fits one 32-bit reduction. */
#define LOW_BITS 27

/* Of fixed width, since the numbers are filled in when all functions have their slots. */
#define PICK_SHARD "and.b32 %%gp_a,%%gp_a,0x%02x;mad.lo.u32 %%gp_a,%%gp_a,0x%08x,0x%08x;"

/* Something to do on an arc: raise a probe, or flush one. */
struct action {
    uint32_t arc;
    bool flush;
    const struct probe *probe;
};

struct writer {
    struct emitter *emitter;
    const struct flow *flow;
    struct buffer *out;
    bool in_update; /* Inside the scope that open_update() began. */
};

/* Like printf, but fast, and with '%' literal: '#' takes a uint32_t, and '?' the unit's id. */
static void put(struct writer *writer, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    for (;;) {
        size_t size = strcspn(format, "#?");

        buffer_append(writer->out, format, size);
        format += size;
        if (!*format)
            break;
        if (*format++ == '#')
            buffer_append_decimal(writer->out, va_arg(arguments, uint32_t));
        else
            buffer_append(writer->out, writer->emitter->id, 16);
    }
    va_end(arguments);
}

void emit_load_base(const struct emitter *emitter, struct span destination, struct buffer *out)
{
    buffer_append_string(out, emitter->constant_base ? "ld.const.u64 " : "ld.global.nc.u64 ");
    buffer_append_span(out, destination);
    buffer_append_string(out, ",[" GPUPROF_BASE_PREFIX);
    buffer_append_string(out, emitter->id);
    buffer_append_string(out, "];");
}

static int format_pick(char *text, size_t size, const struct gpuprof_plan *plan)
{
    return snprintf(text, size, PICK_SHARD, plan->shard_count - 1, plan->shard_stride,
                    plan->shard_start);
}

/* Turns the number in %gp_a into the address of a shard, in %gp_p. */
static void put_shard_address(struct writer *writer)
{
    struct emitter *emitter = writer->emitter;
    char pick[96];

    writer->out->failed |= !array_push(&emitter->shard_picks, writer->out->size);
    buffer_append(writer->out, pick,
                  format_pick(pick, sizeof(pick), &(struct gpuprof_plan){.shard_count = 1}));
    emit_load_base(emitter, span_of_string("%gp_p"), writer->out);
    put(writer, "mad.wide.u32 %gp_p,%gp_a,8,%gp_p;\n");
}

#define TEMPORARIES "{.reg .b32 %gp_m,%gp_a,%gp_b;.reg .b64 %gp_p,%gp_v;.reg .pred %gp_l,%gp_q;\n"

/*
 * Whichever lanes are here together (%gp_m) let the first of them (%gp_l) update their
 * multiprocessor's shard (%gp_p). Nothing waits for other lanes, so any divergence is safe.
 */
static void open_update(struct writer *writer)
{
    if (writer->in_update)
        return;
    writer->in_update = true;
    put(writer,
        TEMPORARIES "activemask.b32 %gp_m;mov.u32 %gp_a,%lanemask_lt;"
                    "and.b32 %gp_a,%gp_a,%gp_m;setp.eq.u32 %gp_l,%gp_a,0;mov.u32 %gp_a,%smid;");
    put_shard_address(writer);
}

static void close_update(struct writer *writer)
{
    if (writer->in_update)
        put(writer, "}\n");
    writer->in_update = false;
}

/* Adds %gp_v of every lane to the slot. A lane whose value is too large adds the excess itself. */
static void put_sum(struct writer *writer, uint32_t slot)
{
    put(writer,
        "cvt.u32.u64 %gp_a,%gp_v;and.b32 %gp_a,%gp_a,#;and.b64 %gp_v,%gp_v,-#;"
        "setp.ne.u64 %gp_q,%gp_v,0;@%gp_q red.global.add.u64 [%gp_p+#],%gp_v;\n",
        (1U << LOW_BITS) - 1, 1U << LOW_BITS, 8 * slot);
    if (writer->emitter->module->architecture >= 80) {
        put(writer, "redux.sync.add.u32 %gp_a,%gp_a,%gp_m;setp.ne.and.u32 %gp_q,%gp_a,0,%gp_l;");
    } else { /* Shuffles need the whole warp; in part of one, each lane adds its own. */
        put(writer, "setp.eq.u32 %gp_q,%gp_m,-1;");
        for (uint32_t distance = 16; distance; distance /= 2)
            put(writer,
                "shfl.sync.bfly.b32 %gp_b,%gp_a,#,31,%gp_m;@%gp_q add.u32 %gp_a,%gp_a,%gp_b;",
                distance);
        put(writer,
            "not.pred %gp_q,%gp_q;or.pred %gp_q,%gp_q,%gp_l;setp.ne.and.u32 %gp_q,%gp_a,0,%gp_q;");
    }
    put(writer, "cvt.u64.u32 %gp_v,%gp_a;@%gp_q red.global.add.u64 [%gp_p+#],%gp_v;\n", 8 * slot);
}

/* One compare lets all but one column of blocks go on their way. */
static void put_grid(struct writer *writer, uint32_t slot)
{
    static const char *const places[] = {"ctaid.y", "ctaid.z", "tid.x", "tid.y", "tid.z"};
    static const char *const sizes[] = {"nctaid.x", "nctaid.y", "nctaid.z",
                                        "ntid.x",   "ntid.y",   "ntid.z"};

    put(writer,
        TEMPORARIES "mov.u32 %gp_a,%ctaid.x;setp.ne.u32 %gp_q,%gp_a,0;@%gp_q bra.uni $gp_done;\n");
    for (size_t i = 0; i < COUNT_OF(places); i++)
        buffer_printf(writer->out, "mov.u32 %%gp_b,%%%s;or.b32 %%gp_a,%%gp_a,%%gp_b;", places[i]);
    put(writer, "setp.eq.u32 %gp_l,%gp_a,0;mov.u64 %gp_v,1;\n");
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        buffer_printf(
            writer->out,
            "mov.u32 %%gp_b,%%%s;cvt.u64.u32 %%gp_p,%%gp_b;mul.lo.u64 %%gp_v,%%gp_v,%%gp_p;",
            sizes[i]);
    put(writer, "mov.u32 %gp_a,0;");
    put_shard_address(writer);
    put(writer, "@%gp_l red.global.add.u64 [%gp_p+#],%gp_v;\n$gp_done:}\n", 8 * slot);
}

static void put_raise(struct writer *writer, const struct probe *probe)
{
    struct span step = probe->kind == PROBE_SUM ? probe->operand : span_of_string("1");

    if (probe->kind == PROBE_GRID) {
        put_grid(writer, probe->slot);
    } else if (probe->holder) {
        put(writer, "add.u64 %gp?_#,%gp?_#,", probe->slot, probe->slot);
        buffer_append_span(writer->out, step);
        put(writer, ";\n");
    } else if (probe->kind == PROBE_SUM) {
        open_update(writer);
        put(writer, "mov.b64 %gp_v,");
        buffer_append_span(writer->out, step);
        put(writer, ";");
        put_sum(writer, probe->slot);
    } else {
        open_update(writer);
        put(writer, probe->kind == PROBE_WARPS ? "mov.u64 %gp_v,1;"
                                               : "popc.b32 %gp_a,%gp_m;cvt.u64.u32 %gp_v,%gp_a;");
        put(writer, "@%gp_l red.global.add.u64 [%gp_p+#],%gp_v;\n", 8 * probe->slot);
    }
}

static void put_actions(struct writer *writer, const struct action *actions, size_t count)
{
    put(writer, "\n");
    for (size_t i = 0; i < count; i++) {
        uint32_t slot = actions[i].probe->slot;

        if (!actions[i].flush) {
            put_raise(writer, actions[i].probe);
            continue;
        }
        open_update(writer);
        put(writer, "mov.b64 %gp_v,%gp?_#;mov.u64 %gp?_#,0;", slot, slot);
        put_sum(writer, slot);
    }
    close_update(writer);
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
static void put_detour(struct writer *writer, const struct statement *branch,
                       const struct action *actions, size_t count)
{
    struct span text = writer->flow->module->text;
    struct lexer guard = {text, branch->start + 1};
    uint32_t label = writer->emitter->labels++;

    edits_replace(&writer->emitter->edits, branch->start, branch->end);
    put(writer, lexer_accept(&guard, '!') ? "@" : "@!");
    buffer_append_span(writer->out, lexer_text(&guard, lexer_next(&guard)));
    put(writer, " bra $gp?_#;", label);
    put_actions(writer, actions, count);
    buffer_append(writer->out, text.data + branch->opcode, branch->end - branch->opcode);
    put(writer, "\n$gp?_#:", label);
}

static void put_on_arc(struct writer *writer, const struct action *actions, size_t count)
{
    const struct flow *flow = writer->flow;
    const struct arc *arc = &flow->arcs.items[actions->arc];
    uint32_t at = flow->function->body + 1;

    if (arc->kind == ARC_TAKEN) {
        put_detour(writer, flow_last_statement(flow, arc->from), actions, count);
        return;
    }
    if (arc->kind == ARC_BLOCK)
        at = block_start(flow, arc->from);
    else if (arc->kind == ARC_FALL)
        at = flow_last_statement(flow, arc->from)->end;
    else if (arc->kind == ARC_JUMP)
        at = flow_last_statement(flow, arc->from)->start;
    edits_insert(&writer->emitter->edits, at);
    put_actions(writer, actions, count);
}

static int by_holder(const void *left, const void *right)
{
    const struct probe *a = left, *b = right;

    if (a->holder != b->holder)
        return a->holder < b->holder ? -1 : 1;
    return a->slot < b->slot ? -1 : 1;
}

static int by_arc(const void *left, const void *right)
{
    const struct action *a = left, *b = right;

    if (a->arc != b->arc)
        return a->arc < b->arc ? -1 : 1;
    if (a->probe != b->probe)
        return a->probe < b->probe ? -1 : 1;
    return a->flush - b->flush;
}

static size_t first_held_by(const struct probes *probes, uint32_t loop)
{
    size_t low = 0, high = probes->list.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (probes->list.items[middle].holder < loop)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int emit_function(struct emitter *emitter, const struct flow *flow, struct probes *probes)
{
    struct writer writer = {emitter, flow, &emitter->edits.text, false};
    struct probe *list = probes->list.items;
    ARRAY(struct action) actions = {0};
    bool listed = true;

    if (!probes->list.count)
        return 0;
    qsort(list, probes->list.count, sizeof(*list), by_holder);
    edits_insert(&emitter->edits, flow->function->body + 1);
    for (size_t i = first_held_by(probes, 1); i < probes->list.count; i++)
        put(&writer, "\n.reg .b64 %gp?_#;mov.u64 %gp?_#,0;", list[i].slot, list[i].slot);

    for (size_t i = 0; i < probes->list.count; i++) {
        struct action raise = {list[i].arc, false, &list[i]};

        if (list[i].kind == PROBE_SUM) { /* Its operand has a value only where it stood. */
            edits_insert(&emitter->edits, list[i].statement->start);
            put_actions(&writer, &raise, 1);
        } else {
            listed &= array_push(&actions, raise);
        }
    }
    for (size_t i = 0; i < probes->flushes.count; i++) {
        struct flush flush = probes->flushes.items[i];

        for (size_t j = first_held_by(probes, flush.loop);
             j < probes->list.count && list[j].holder == flush.loop; j++)
            listed &= array_push(&actions, (struct action){flush.arc, true, &list[j]});
    }
    if (actions.count)
        qsort(actions.items, actions.count, sizeof(*actions.items), by_arc);
    for (size_t first = 0, end; first < actions.count; first = end) {
        for (end = first;
             end < actions.count && actions.items[end].arc == actions.items[first].arc;)
            end++;
        put_on_arc(&writer, actions.items + first, end - first);
    }
    free(actions.items);
    return listed ? buffer_status(writer.out) : -ENOMEM;
}

void emit_storage(struct emitter *emitter, const struct gpuprof_plan *plan, struct buffer *out)
{
    uint64_t words = plan->shard_start + (uint64_t)plan->shard_count * plan->shard_stride;
    char pick[96];
    int size = format_pick(pick, sizeof(pick), plan);

    for (size_t i = 0; i < emitter->shard_picks.count && !emitter->edits.text.failed; i++)
        memcpy(emitter->edits.text.data + emitter->shard_picks.items[i], pick, size);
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
