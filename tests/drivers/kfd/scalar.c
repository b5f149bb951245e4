/* Scalar arithmetic and control flow. */
#include <unistd.h>

#include "base/array.h"
#include "tests/drivers/kfd/wave.h"

enum effect {
    KEEPS_SCC,
    SCC_IF_NONZERO,
    SCC_IS_CARRY, /* Bit 32 of the result. */
};

/* a and b are the sources, or the destination and the constant of an s_*k; c is SCC. */
#define OPERATIONS(X)                                                                              \
    X(mov, KEEPS_SCC, in.a)                                                                        \
    X(movk_i32, KEEPS_SCC, (int16_t)in.b)                                                          \
    X(addk_i32, KEEPS_SCC, in.a + (int16_t)in.b)                                                   \
    X(mulk_i32, KEEPS_SCC, in.a *(int16_t)in.b)                                                    \
    X(cselect, KEEPS_SCC, in.c ? in.a : in.b)                                                      \
    X(add_i32, KEEPS_SCC, in.a + in.b)                                                             \
    X(sub_i32, KEEPS_SCC, in.a - in.b)                                                             \
    X(mul_i32, KEEPS_SCC, in.a *in.b)                                                              \
    X(mul_hi_u32, KEEPS_SCC, U32(a) * U32(b) >> 32)                                                \
    X(mul_hi_i32, KEEPS_SCC, I32(a) * I32(b) >> 32)                                                \
    X(min_u32, KEEPS_SCC, U32(a) < U32(b) ? in.a : in.b)                                           \
    X(max_u32, KEEPS_SCC, U32(a) > U32(b) ? in.a : in.b)                                           \
    X(min_i32, KEEPS_SCC, I32(a) < I32(b) ? in.a : in.b)                                           \
    X(max_i32, KEEPS_SCC, I32(a) > I32(b) ? in.a : in.b)                                           \
    X(ff1_i32, KEEPS_SCC, __builtin_ffsll(in.a) - 1)                                               \
    X(brev_b32, KEEPS_SCC, reverse_bits(in.a))                                                     \
    X(sext_i32_i16, KEEPS_SCC, (int16_t)in.a)                                                      \
    X(add_u32, SCC_IS_CARRY, U32(a) + U32(b))                                                      \
    X(addc_u32, SCC_IS_CARRY, U32(a) + U32(b) + in.c)                                              \
    X(sub_u32, SCC_IS_CARRY, U32(a) - U32(b))                                                      \
    X(subb_u32, SCC_IS_CARRY, U32(a) - U32(b) - in.c)                                              \
    X(and, SCC_IF_NONZERO, in.a & in.b)                                                            \
    X(or, SCC_IF_NONZERO, in.a | in.b)                                                             \
    X(xor, SCC_IF_NONZERO, in.a ^ in.b)                                                            \
    X(andn2, SCC_IF_NONZERO, in.a & ~in.b)                                                         \
    X(orn2, SCC_IF_NONZERO, in.a | ~in.b)                                                          \
    X(not, SCC_IF_NONZERO, ~in.a)                                                                  \
    X(abs_i32, SCC_IF_NONZERO, I32(a) < 0 ? -in.a : in.a)                                          \
    X(lshl_b32, SCC_IF_NONZERO, in.a << in.b % 32)                                                 \
    X(lshl_b64, SCC_IF_NONZERO, in.a << in.b % 64)                                                 \
    X(lshr_b32, SCC_IF_NONZERO, U32(a) >> in.b % 32)                                               \
    X(lshr_b64, SCC_IF_NONZERO, in.a >> in.b % 64)                                                 \
    X(ashr_i32, SCC_IF_NONZERO, I32(a) >> in.b % 32)                                               \
    X(ashr_i64, SCC_IF_NONZERO, (int64_t)in.a >> in.b % 64)                                        \
    X(bcnt1_i32_b32, SCC_IF_NONZERO, __builtin_popcount(in.a))                                     \
    X(bcnt1_i32_b64, SCC_IF_NONZERO, __builtin_popcountll(in.a))                                   \
    X(bfe_u32, SCC_IF_NONZERO, U32(a) >> in.b % 32 & low_bits((in.b >> 16) % 64))

struct operation {
    const char *name; /* Without _b32 or _b64 where the size makes no difference. */
    enum effect effect;
    uint64_t (*compute)(struct inputs in);
};

#define DEFINE(name, effect, result)                                                               \
    static uint64_t compute_##name(struct inputs in)                                               \
    {                                                                                              \
        return result;                                                                             \
    }
#define ENTRY(name, effect, result) {#name, effect, compute_##name},

OPERATIONS(DEFINE)
static const struct operation operations[] = {OPERATIONS(ENTRY)};

static void run_operation(struct wave *wave, const struct instruction *instruction)
{
    const struct operation *operation = instruction->operation;
    const struct operand *to = instruction->operands;
    const struct operand *from = strstr(operation->name, "k_") ? to : to + 1;
    uint64_t result = operation->compute(
        (struct inputs){wave_read(wave, from, 0), wave_read(wave, from + 1, 0), wave->scc, 0});

    wave_write(wave, to, 0, result);
    if (operation->effect == SCC_IS_CARRY)
        wave->scc = result >> 32 & 1;
    else if (operation->effect == SCC_IF_NONZERO)
        wave->scc = (to->words == 2 ? result : (uint32_t)result) != 0;
}

static void run_saving_exec(struct wave *wave, const struct instruction *instruction)
{
    const struct operation *operation = instruction->operation;
    struct inputs in = {wave_read(wave, &instruction->operands[1], 0), wave_mask(wave, EXEC), 0, 0};

    wave_write(wave, &instruction->operands[0], 0, in.b);
    wave_set_exec(wave, operation->compute(in));
    wave->scc = wave_mask(wave, EXEC) != 0;
}

static void run_branch(struct wave *wave, const struct instruction *instruction)
{
    const char *condition = strrchr(instruction->name, '_') + 1;
    bool taken = true;

    if (condition[0] == 's')
        taken = wave->scc == (strcmp(condition, "scc1") == 0);
    else if (condition[0] != 'b')
        taken = (wave_mask(wave, condition[0] == 'v' ? VCC : EXEC) != 0) ==
                (strstr(condition, "nz") != NULL);
    if (taken)
        wave->pc += 4 * (int16_t)instruction->operands[0].constant;
}

static void run_get_pc(struct wave *wave, const struct instruction *instruction)
{
    wave_write(wave, &instruction->operands[0], 0, wave->pc);
}

static void run_set_pc(struct wave *wave, const struct instruction *instruction)
{
    wave->pc = wave_read(wave, &instruction->operands[0], 0);
}

static void run_swap_pc(struct wave *wave, const struct instruction *instruction)
{
    uint64_t target = wave_read(wave, &instruction->operands[1], 0);

    run_get_pc(wave, instruction);
    wave->pc = target;
}

static void run_stop(struct wave *wave, const struct instruction *instruction)
{
    wave->state = named(instruction, "s_barrier") ? WAVE_AT_BARRIER : WAVE_ENDED;
}

/* Long, so that a kernel that never ends costs the tests no CPU time. */
static void run_sleep(struct wave *wave, const struct instruction *instruction)
{
    (void)wave;
    (void)instruction;
    usleep(1000);
}

static const struct operation *find_operation(struct span name)
{
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (span_is(name, operations[i].name))
            return &operations[i];
    return NULL;
}

bool scalar_prepare(struct instruction *instruction)
{
    static const struct {
        const char *prefix;
        void (*run)(struct wave *wave, const struct instruction *instruction);
    } controls[] = {
        {"s_branch", run_branch}, {"s_cbranch_", run_branch}, {"s_getpc", run_get_pc},
        {"s_setpc", run_set_pc},  {"s_swappc", run_swap_pc},  {"s_barrier", run_stop},
        {"s_endpgm", run_stop},   {"s_sleep", run_sleep},
    };
    struct span name = span_skip(span_of_string(instruction->name), strlen("s_"));

    if (!named(instruction, "s_"))
        return false;
    for (size_t i = 0; i < COUNT_OF(controls); i++) {
        instruction->run = controls[i].run;
        if (named(instruction, controls[i].prefix))
            return true;
    }
    instruction->run = run_operation;
    if (!find_operation(name) && (span_ends_with(name, "_b32") || span_ends_with(name, "_b64")))
        name.size -= strlen("_b32");
    if (span_ends_with(name, "_saveexec")) {
        instruction->run = run_saving_exec;
        name.size -= strlen("_saveexec");
    }
    instruction->operation = find_operation(name);
    return instruction->operation;
}
