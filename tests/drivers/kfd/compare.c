/* Integer comparisons, whose names end in a relation and a type: v_cmp_lt_i32. */
#include <stdlib.h>

#include "base/array.h"
#include "tests/drivers/kfd/wave.h"

struct relation {
    const char *name;
    bool if_less, if_equal, if_greater;
};

static const struct relation relations[] = {
    {"_eq_", false, true, false}, {"_ne_", true, false, true}, {"_lg_", true, false, true},
    {"_lt_", true, false, false}, {"_le_", true, true, false}, {"_gt_", false, false, true},
    {"_ge_", false, true, true},
};

static const char *type_of(const struct instruction *instruction)
{
    return instruction->name + strlen(instruction->name) - strlen("i32");
}

static bool holds(const struct instruction *instruction, uint64_t a, uint64_t b)
{
    const struct relation *relation = instruction->operation;
    const char *type = type_of(instruction);
    unsigned unused_bits = 64 - ((type[1] - '0') * 10 + (type[2] - '0'));
    /* With its sign bit flipped, a signed number sorts as an unsigned one. */
    uint64_t sign = type[0] == 'i' ? UINT64_C(1) << 63 : 0;

    a = a << unused_bits ^ sign;
    b = b << unused_bits ^ sign;
    if (a == b)
        return relation->if_equal;
    return a < b ? relation->if_less : relation->if_greater;
}

static void run_scalar(struct wave *wave, const struct instruction *instruction)
{
    uint64_t b = wave_read(wave, &instruction->operands[1], 0);

    if (named(instruction, "s_cmpk_") && type_of(instruction)[0] == 'i')
        b = (int16_t)b;
    wave->scc = holds(instruction, wave_read(wave, &instruction->operands[0], 0), b);
}

static void run_bit_test(struct wave *wave, const struct instruction *instruction)
{
    const struct operand *value = &instruction->operands[0];
    unsigned bit = wave_read(wave, value + 1, 0) % (value->words == 2 ? 64 : 32);

    wave->scc = (wave_read(wave, value, 0) >> bit & 1) == named(instruction, "s_bitcmp1");
}

static void run_vector(struct wave *wave, const struct instruction *instruction)
{
    /* gfx10's v_cmpx has no destination but EXEC. */
    const struct operand *from = &instruction->operands[instruction->operand_count - 2];
    uint64_t mask = 0;

    FOR_ACTIVE_LANES(lane, wave)
    {
        if (holds(instruction, wave_read(wave, from, lane), wave_read(wave, from + 1, lane)))
            mask |= UINT64_C(1) << lane;
    }
    if (from != instruction->operands)
        wave_write(wave, instruction->operands, 0, mask);
    if (named(instruction, "v_cmpx"))
        wave_set_exec(wave, mask);
}

bool compare_prepare(struct instruction *instruction)
{
    if (named(instruction, "s_bitcmp")) {
        instruction->run = run_bit_test;
        return true;
    }
    if (!named(instruction, "s_cmp") && !named(instruction, "v_cmp"))
        return false;
    instruction->run = named(instruction, "s_") ? run_scalar : run_vector;
    for (size_t i = 0; i < COUNT_OF(relations) && type_of(instruction)[0] != 'f'; i++)
        if (strstr(instruction->name, relations[i].name))
            instruction->operation = &relations[i];
    return instruction->operation;
}
