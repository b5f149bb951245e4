#include "ptx/count/code.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define WARP_SIZE 32U

/* The sum over a warp of counts with this many bits fits a 32-bit reduction. */
#define LOW_BITS 27

/* Picks a shard. Its numbers have a fixed width, as they are filled in after the last function. */
#define PICK_SHARD "and.b32 %%gp_a,%%gp_a,0x%02x;mad.lo.u32 %%gp_a,%%gp_a,0x%08x,0x%08x;"

/* m: the lanes that are here together; r: this one's rank among them; p: an address in the shard.
 */
#define TEMPORARIES                                                                                \
    "{.reg .b32 %gp_m,%gp_r,%gp_a,%gp_b,%gp_c;.reg .b64 %gp_p,%gp_v;.reg .pred %gp_q;\n"

void code_put(struct emitter *emitter, const char *format, ...)
{
    struct buffer *out = &emitter->edits.text;
    va_list arguments;

    va_start(arguments, format);
    for (;;) {
        size_t size = strcspn(format, "#?");

        buffer_append(out, format, size);
        format += size;
        if (!*format)
            break;
        if (*format++ == '#')
            buffer_append_decimal(out, va_arg(arguments, uint32_t));
        else
            buffer_append_string(out, emitter->id);
    }
    va_end(arguments);
}

void code_load_base(const struct emitter *emitter, struct span destination, struct buffer *out)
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

/* Fills in the layout of the shards, in all code so far. */
static void complete_shard_picks(struct emitter *emitter, const struct gpuprof_plan *plan)
{
    char pick[96];
    int size = format_pick(pick, sizeof(pick), plan);

    for (size_t i = 0; i < emitter->shard_picks.count && !emitter->edits.text.failed; i++)
        memcpy(emitter->edits.text.data + emitter->shard_picks.items[i], pick, size);
}

/*
 * Points %gp_p at word %gp_r of this multiprocessor's shard. An address that differs by lane also
 * keeps ptxas from wrapping the update in a reduction of its own.
 */
static void put_address(struct emitter *emitter)
{
    struct buffer *out = &emitter->edits.text;
    char pick[96];

    code_put(emitter, "mov.u32 %gp_a,%smid;");
    out->failed |= !array_push(&emitter->shard_picks, out->size);
    buffer_append(out, pick,
                  format_pick(pick, sizeof(pick), &(struct gpuprof_plan){.shard_count = 1}));
    code_load_base(emitter, span_of_string("%gp_p"), out);
    code_put(emitter, "add.u32 %gp_a,%gp_a,%gp_r;mad.wide.u32 %gp_p,%gp_a,8,%gp_p;\n");
}

/* Nothing waits for lanes that are elsewhere, so any divergence is safe. */
static void put_lanes(struct emitter *emitter)
{
    code_put(emitter, "activemask.b32 %gp_m;mov.u32 %gp_r,%lanemask_lt;and.b32 %gp_r,%gp_r,%gp_m;");
}

static void put_update(struct emitter *emitter, const struct probe *probe)
{
    code_put(emitter, TEMPORARIES);
    if (probe->statement) {
        code_opposite_guard(emitter, probe->statement);
        code_put(emitter, "bra $gp_done;");
    }
    put_lanes(emitter);
    put_address(emitter);
    code_put(emitter, probe->kind == PROBE_WARPS ? "mov.u64 %gp_v,1;"
                                                 : "popc.b32 %gp_a,%gp_m;cvt.u64.u32 %gp_v,%gp_a;");
    code_put(emitter, "setp.eq.u32 %gp_q,%gp_r,0;@%gp_q red.global.add.u64 [%gp_p+#],%gp_v;\n",
             8 * probe->slot);
    code_put(emitter, probe->statement ? "$gp_done:}\n" : "}\n");
}

/* The fewest registers that an update can take: an address and a value. */
static void put_thread_update(struct emitter *emitter, const struct probe *probe)
{
    code_put(emitter, TEMPORARIES "mov.u32 %gp_r,0;");
    put_address(emitter);
    if (probe->statement)
        buffer_append_span(&emitter->edits.text, ptx_guard(emitter->module, probe->statement));
    code_put(emitter, "red.global.add.u64 [%gp_p+#],1;}\n", 8 * probe->slot);
}

/* The first thread adds the launch's size, or 1. Blocks whose x is not 0 pay one comparison. */
static void put_grid(struct emitter *emitter, const struct probe *probe)
{
    code_put(emitter, TEMPORARIES
             "mov.u32 %gp_r,%ctaid.x;setp.ne.u32 %gp_q,%gp_r,0;@%gp_q bra.uni $gp_done;\n"
             "mov.u32 %gp_r,%ctaid.y;mov.u32 %gp_a,%ctaid.z;or.b32 %gp_r,%gp_r,%gp_a;"
             "mov.u32 %gp_a,%tid.x;or.b32 %gp_r,%gp_r,%gp_a;mov.u32 %gp_a,%tid.y;or.b32 "
             "%gp_r,%gp_r,%gp_a;"
             "mov.u32 %gp_a,%tid.z;or.b32 %gp_r,%gp_r,%gp_a;\n");
    code_put(
        emitter,
        probe->kind == PROBE_LAUNCHES
            ? "mov.u64 %gp_v,1;"
            : "mov.u32 %gp_a,%nctaid.y;mov.u32 %gp_b,%nctaid.z;mul.lo.u32 %gp_c,%gp_a,%gp_b;"
              "mov.u32 %gp_a,%ntid.x;mov.u32 %gp_b,%ntid.y;mul.lo.u32 %gp_a,%gp_a,%gp_b;"
              "mov.u32 %gp_b,%ntid.z;mul.lo.u32 %gp_a,%gp_a,%gp_b;mul.wide.u32 %gp_v,%gp_a,%gp_c;"
              "mov.u32 %gp_a,%nctaid.x;cvt.u64.u32 %gp_p,%gp_a;mul.lo.u64 %gp_v,%gp_v,%gp_p;\n");
    put_address(emitter);
    code_put(emitter,
             "setp.eq.u32 %gp_q,%gp_r,0;@%gp_q red.global.add.u64 [%gp_p+#],%gp_v;\n$gp_done:}\n",
             8 * probe->slot);
}

static bool is_whole(const struct probe *probe)
{
    return probe->bits == WHOLE_COUNTER_BITS;
}

/* A register is named for the slot of its first probe. */
void code_zero(struct emitter *emitter, struct held held)
{
    for (const struct probe *probe = held.probes; probe < held.probes + held.count; probe++) {
        if (!probe->field)
            code_put(emitter, "mov.b# %gp?_#,0;", is_whole(probe) ? 64 : 32, probe->slot);
        if (probe->leads)
            code_put(emitter, "mov.b32 %gp?_t#,0;", probe->slot);
    }
}

void code_declare(struct emitter *emitter, struct held held)
{
    for (const struct probe *probe = held.probes; probe < held.probes + held.count; probe++) {
        if (!probe->field)
            code_put(emitter, "\n.reg .b# %gp?_#;", is_whole(probe) ? 64 : 32, probe->slot);
        if (probe->leads)
            code_put(emitter, ".reg .b32 %gp?_t#;", probe->slot);
    }
    code_zero(emitter, held);
}

void code_opposite_guard(struct emitter *emitter, const struct statement *statement)
{
    struct lexer guard = {emitter->module->text, statement->start + 1};

    code_put(emitter, lexer_accept(&guard, '!') ? "@" : "@!");
    buffer_append_span(&emitter->edits.text, lexer_text(&guard, lexer_next(&guard)));
    code_put(emitter, " ");
}

/* ptxas makes four instructions of a guarded 64-bit addition, and three of this. */
static void put_guarded_whole(struct emitter *emitter, const struct probe *probe)
{
    struct lexer guard = {emitter->module->text, probe->statement->start + 1};
    uint32_t negated = lexer_accept(&guard, '!');

    code_put(emitter, "{.reg .b64 %gp_v;selp.u64 %gp_v,#,#,", !negated, negated);
    buffer_append_span(&emitter->edits.text, lexer_text(&guard, lexer_next(&guard)));
    code_put(emitter, ";add.u64 %gp?_#,%gp?_#,%gp_v;}\n", probe->slot, probe->slot);
}

void code_increment(struct emitter *emitter, const struct probe *probe)
{
    uint32_t name = probe->slot - probe->field;

    if (probe->kind == PROBE_GRID || probe->kind == PROBE_LAUNCHES) {
        put_grid(emitter, probe);
    } else if (emitter->by_thread && probe->kind == PROBE_THREADS) {
        put_thread_update(emitter, probe);
    } else if (!probe->bits) {
        put_update(emitter, probe);
    } else if (probe->statement && is_whole(probe)) {
        put_guarded_whole(emitter, probe);
    } else {
        if (probe->statement)
            buffer_append_span(&emitter->edits.text, ptx_guard(emitter->module, probe->statement));
        code_put(emitter, "add.u# %gp?_#,%gp?_#,#;\n", is_whole(probe) ? 64 : 32, name, name,
                 1U << probe->field * probe->bits);
    }
}

/* Leaves each whole counter below 2^LOW_BITS. The rare lane that has more adds its own. */
static void put_excess(struct emitter *emitter, struct held held)
{
    size_t whole = 0;

    code_put(emitter, "mov.b64 %gp_v,0;");
    for (; whole < held.count && is_whole(&held.probes[whole]); whole++)
        code_put(emitter, "or.b64 %gp_v,%gp_v,%gp?_#;", held.probes[whole].slot);
    code_put(emitter, "setp.lt.u64 %gp_q,%gp_v,#;@%gp_q bra $gp_small;mov.u32 %gp_r,0;",
             1U << LOW_BITS);
    put_address(emitter);
    for (const struct probe *probe = held.probes; probe < held.probes + whole; probe++)
        code_put(emitter, "red.global.add.u64 [%gp_p+#],%gp?_#;mov.b64 %gp?_#,0;", 8 * probe->slot,
                 probe->slot, probe->slot);
    code_put(emitter, "\n$gp_small:");
}

/* Sums each register over the lanes, into %gp_s0 and so on. */
static void put_sums(struct emitter *emitter, struct held held)
{
    bool has_reduction = emitter->module->architecture >= 80;

    for (uint32_t i = 0; i < held.count; i++) {
        if (held.probes[i].field)
            continue;
        code_put(emitter,
                 is_whole(&held.probes[i]) ? "cvt.u32.u64 %gp_s#,%gp?_#;"
                                           : "mov.b32 %gp_s#,%gp?_#;",
                 i, held.probes[i].slot);
        if (has_reduction)
            code_put(emitter, "redux.sync.add.u32 %gp_s#,%gp_s#,%gp_m;\n", i, i);
    }
    if (has_reduction)
        return;
    /* Shuffles need the whole warp. In part of one, each lane acts as if it were alone. */
    code_put(emitter,
             "setp.eq.u32 %gp_q,%gp_m,-1;selp.b32 %gp_m,%gp_m,1,%gp_q;selp.b32 %gp_r,%gp_r,0,%gp_q;"
             "@!%gp_q bra $gp_summed;\n");
    for (uint32_t i = 0; i < held.count; i++)
        for (uint32_t distance = 16; distance && !held.probes[i].field; distance /= 2)
            code_put(emitter,
                     "shfl.sync.bfly.b32 %gp_a,%gp_s#,#,31,-1;add.u32 %gp_s#,%gp_s#,%gp_a;", i,
                     distance, i, i);
    code_put(emitter, "\n$gp_summed:");
}

/* Puts the sum of probe number %gp_r, or 0, into %gp_c. A shift by 32 or more gives 0. */
static void put_choice(struct emitter *emitter, struct held held)
{
    code_put(emitter, "mov.u32 %gp_c,0;");
    for (uint32_t i = 0; i < held.count; i++) {
        uint32_t bits = held.probes[i].bits;

        if (is_whole(&held.probes[i]))
            code_put(emitter, "setp.eq.u32 %gp_q,%gp_r,#;selp.b32 %gp_c,%gp_s#,%gp_c,%gp_q;\n", i,
                     i);
        else if (!held.probes[i].field)
            code_put(emitter,
                     "mad.lo.s32 %gp_a,%gp_r,#,-#;shr.u32 %gp_a,%gp_s#,%gp_a;and.b32 "
                     "%gp_a,%gp_a,#;or.b32 %gp_c,%gp_c,%gp_a;\n",
                     bits, bits * i, i, (1U << bits) - 1);
    }
}

/* Lane n adds the nth count, so the warp makes one request. With too few lanes, they loop. */
static void put_flush_of_32(struct emitter *emitter, struct held held)
{
    code_put(emitter, TEMPORARIES ".reg .b32 %gp_s<#>;", (uint32_t)held.count);
    if (is_whole(&held.probes[0]))
        put_excess(emitter, held);
    put_lanes(emitter);
    code_put(emitter, "popc.b32 %gp_r,%gp_r;");
    put_sums(emitter, held);
    code_put(emitter,
             held.count > 1 ? "popc.b32 %gp_b,%gp_m;\n$gp_again:.pragma \"nounroll\";" : "");
    put_choice(emitter, held);
    put_address(emitter);
    code_put(emitter,
             "cvt.u64.u32 %gp_v,%gp_c;setp.ne.u32 %gp_q,%gp_c,0;@%gp_q red.global.add.u64 "
             "[%gp_p+#],%gp_v;\n",
             8 * held.probes[0].slot);
    if (held.count > 1)
        code_put(emitter,
                 "add.u32 %gp_r,%gp_r,%gp_b;setp.lt.u32 %gp_q,%gp_r,#;@%gp_q bra $gp_again;\n",
                 (uint32_t)held.count);
    code_zero(emitter, held);
    code_put(emitter, "}\n");
}

void code_flush(struct emitter *emitter, struct held held)
{
    while (held.count) {
        size_t count =
            held.count <= WARP_SIZE ? held.count : WARP_SIZE - held.probes[WARP_SIZE].field;

        put_flush_of_32(emitter, (struct held){held.probes, count});
        held = (struct held){held.probes + count, held.count - count};
    }
}

void code_check_overflow(struct emitter *emitter, struct held fields)
{
    uint32_t name = fields.probes[0].slot, most = ((1U << fields.probes[0].bits) - 1) / WARP_SIZE;

    code_put(emitter,
             "{.reg .pred %gp_room;setp.lt.u32 %gp_room,%gp?_t#,#;@%gp_room bra $gp_has_room;\n",
             name, most);
    code_flush(emitter, fields);
    code_put(emitter, "$gp_has_room:add.u32 %gp?_t#,%gp?_t#,1;}\n", name, name);
}

void code_storage(struct emitter *emitter, const struct gpuprof_plan *plan, struct buffer *out)
{
    uint64_t words = plan->shard_start + (uint64_t)plan->shard_count * plan->shard_stride;

    complete_shard_picks(emitter, plan);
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
