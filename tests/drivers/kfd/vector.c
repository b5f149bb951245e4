/* Vector arithmetic. Floats are here only because compilers divide integers with them. */
#include "base/array.h"
#include "tests/drivers/kfd/wave.h"

#define U24(input) (in.input & 0xffffff)
#define F32(input) float_from_bits(in.input)

enum form {
    PLAIN,   /* to, a, b, c */
    CARRIES, /* to, carry out, a, b, carry in: c is the lane's bit, bit 32 the carry. */
    WIDE,    /* to, an unused carry out, a, b, c */
};

#define OPERATIONS(X)                                                                              \
    X(mov_b32, PLAIN, in.a)                                                                        \
    X(cndmask_b32, PLAIN, in.c >> in.lane & 1 ? in.b : in.a)                                       \
    X(add_u32, PLAIN, in.a + in.b)                                                                 \
    X(sub_u32, PLAIN, in.a - in.b)                                                                 \
    X(subrev_u32, PLAIN, in.b - in.a)                                                              \
    X(add3_u32, PLAIN, in.a + in.b + in.c)                                                         \
    X(add_u16, PLAIN, (uint16_t)(in.a + in.b))                                                     \
    X(add_co_u32, CARRIES, U32(a) + U32(b))                                                        \
    X(addc_co_u32, CARRIES, U32(a) + U32(b) + in.c)                                                \
    X(sub_co_u32, CARRIES, U32(a) - U32(b))                                                        \
    X(subb_co_u32, CARRIES, U32(a) - U32(b) - in.c)                                                \
    X(subrev_co_u32, CARRIES, U32(b) - U32(a))                                                     \
    X(subbrev_co_u32, CARRIES, U32(b) - U32(a) - in.c)                                             \
    X(mul_lo_u32, PLAIN, (in.a * in.b))                                                            \
    X(mul_lo_u16, PLAIN, (uint16_t)(in.a * in.b))                                                  \
    X(mul_hi_u32, PLAIN, U32(a) * U32(b) >> 32)                                                    \
    X(mul_hi_i32, PLAIN, I32(a) * I32(b) >> 32)                                                    \
    X(mul_u32_u24, PLAIN, U24(a) * U24(b))                                                         \
    X(mul_hi_u32_u24, PLAIN, U24(a) * U24(b) >> 32)                                                \
    X(mad_u32_u24, PLAIN, U24(a) * U24(b) + in.c)                                                  \
    X(mad_u64_u32, WIDE, U32(a) * U32(b) + in.c)                                                   \
    X(mad_i64_i32, WIDE, I32(a) * I32(b) + in.c)                                                   \
    X(min_u32, PLAIN, U32(a) < U32(b) ? in.a : in.b)                                               \
    X(max_u32, PLAIN, U32(a) > U32(b) ? in.a : in.b)                                               \
    X(min_i32, PLAIN, I32(a) < I32(b) ? in.a : in.b)                                               \
    X(max_i32, PLAIN, I32(a) > I32(b) ? in.a : in.b)                                               \
    X(and_b32, PLAIN, (in.a & in.b))                                                               \
    X(or_b32, PLAIN, in.a | in.b)                                                                  \
    X(xor_b32, PLAIN, in.a ^ in.b)                                                                 \
    X(not_b32, PLAIN, ~in.a)                                                                       \
    X(or3_b32, PLAIN, in.a | in.b | in.c)                                                          \
    X(and_or_b32, PLAIN, (in.a & in.b) | in.c)                                                     \
    X(xad_u32, PLAIN, (in.a ^ in.b) + in.c)                                                        \
    X(bfi_b32, PLAIN, (in.a & in.b) | (~in.a & in.c))                                              \
    X(bfe_u32, PLAIN, U32(a) >> in.b % 32 & low_bits(in.c % 32))                                   \
    X(bfe_i32, PLAIN,                                                                              \
      in.c % 32 ? (int64_t)(in.a >> in.b % 32 << (64 - in.c % 32)) >> (64 - in.c % 32) : 0)        \
    X(bfrev_b32, PLAIN, reverse_bits(in.a))                                                        \
    X(alignbit_b32, PLAIN, (in.a << 32 | U32(b)) >> in.c % 32)                                     \
    X(lshlrev_b16, PLAIN, (uint16_t)(in.b << in.a % 16))                                           \
    X(lshlrev_b32, PLAIN, in.b << in.a % 32)                                                       \
    X(lshlrev_b64, PLAIN, in.b << in.a % 64)                                                       \
    X(lshrrev_b16, PLAIN, (uint16_t)in.b >> in.a % 16)                                             \
    X(lshrrev_b32, PLAIN, U32(b) >> in.a % 32)                                                     \
    X(lshrrev_b64, PLAIN, in.b >> in.a % 64)                                                       \
    X(ashrrev_i32, PLAIN, I32(b) >> in.a % 32)                                                     \
    X(ashrrev_i64, PLAIN, (int64_t)in.b >> in.a % 64)                                              \
    X(lshl_add_u32, PLAIN, (in.a << in.b % 32) + in.c)                                             \
    X(add_lshl_u32, PLAIN, (in.a + in.b) << in.c % 32)                                             \
    X(lshl_or_b32, PLAIN, in.a << in.b % 32 | in.c)                                                \
    X(ffbl_b32, PLAIN, __builtin_ffsll(U32(a)) - 1)                                                \
    X(bcnt_u32_b32, PLAIN, __builtin_popcount(in.a) + in.b)                                        \
    X(mbcnt_lo_u32_b32, PLAIN, __builtin_popcount((in.a & low_bits(in.lane))) + in.b)              \
    X(mbcnt_hi_u32_b32, PLAIN, __builtin_popcount((in.a & low_bits(in.lane) >> 32)) + in.b)        \
    X(cvt_f32_u32, PLAIN, float_bits((float)U32(a)))                                               \
    X(cvt_u32_f32, PLAIN, saturate(F32(a)))                                                        \
    X(rcp_iflag_f32, PLAIN, float_bits(1 / F32(a)))                                                \
    X(rcp_f32, PLAIN, float_bits(1 / F32(a)))                                                      \
    X(mul_f32, PLAIN, float_bits(F32(a) * F32(b)))

static float float_from_bits(uint32_t bits)
{
    float value;

    memcpy(&value, &bits, sizeof(value));
    return value;
}

static uint32_t float_bits(float value)
{
    return span_uint(span_of(&value, sizeof(value)), 0, sizeof(value));
}

static uint32_t saturate(float value)
{
    if (value >= 0x1p32f)
        return UINT32_MAX;
    return value > 0 ? (uint32_t)value : 0;
}

struct operation {
    const char *name;
    enum form form;
    uint64_t (*compute)(struct inputs in);
};

#define DEFINE(name, form, result)                                                                 \
    static uint64_t compute_##name(struct inputs in)                                               \
    {                                                                                              \
        return result;                                                                             \
    }
#define ENTRY(name, form, result) {"v_" #name, form, compute_##name},

OPERATIONS(DEFINE)
static const struct operation operations[] = {
    /* What gfx10 renamed. */
    {"v_add_nc_u32", PLAIN, compute_add_u32},
    {"v_add_nc_u16", PLAIN, compute_add_u16},
    {"v_sub_nc_u32", PLAIN, compute_sub_u32},
    {"v_subrev_nc_u32", PLAIN, compute_subrev_u32},
    {"v_add_co_ci_u32", CARRIES, compute_addc_co_u32},
    {"v_sub_co_ci_u32", CARRIES, compute_subb_co_u32},
    {"v_subrev_co_ci_u32", CARRIES, compute_subbrev_co_u32},
    OPERATIONS(ENTRY)};

static void run_operation(struct wave *wave, const struct instruction *instruction)
{
    const struct operation *operation = instruction->operation;
    const struct operand *to = instruction->operands;
    const struct operand *from = operation->form == PLAIN ? to + 1 : to + 2;
    uint64_t carries = 0;

    FOR_ACTIVE_LANES(lane, wave)
    {
        struct inputs in = {wave_read(wave, from, lane), wave_read(wave, from + 1, lane),
                            wave_read(wave, from + 2, lane), lane};
        uint64_t result;

        if (operation->form == CARRIES)
            in.c = in.c >> lane & 1;
        result = operation->compute(in);
        wave_write(wave, to, lane, result);
        carries |= (result >> 32 & 1) << lane;
    }
    if (operation->form == CARRIES)
        wave_write(wave, to + 1, 0, carries);
}

static void run_read_first_lane(struct wave *wave, const struct instruction *instruction)
{
    uint64_t active = wave_mask(wave, EXEC);

    wave_write(wave, &instruction->operands[0], 0,
               wave_read(wave, &instruction->operands[1], active ? __builtin_ctzll(active) : 0));
}

/* v_readlane and v_writelane: of the two registers, only the vector one has lanes. */
static void run_move_lane(struct wave *wave, const struct instruction *instruction)
{
    unsigned lane = wave_read(wave, &instruction->operands[2], 0) % wave->lanes;

    wave_write(wave, &instruction->operands[0], lane,
               wave_read(wave, &instruction->operands[1], lane));
}

bool vector_prepare(struct instruction *instruction)
{
    if (named(instruction, "v_readfirstlane")) {
        instruction->run = run_read_first_lane;
        return true;
    }
    if (named(instruction, "v_readlane") || named(instruction, "v_writelane")) {
        instruction->run = run_move_lane;
        return true;
    }
    instruction->run = run_operation;
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (strcmp(instruction->name, operations[i].name) == 0)
            instruction->operation = &operations[i];
    return instruction->operation;
}
