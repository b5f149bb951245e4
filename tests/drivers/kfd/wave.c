/* Registers. */
#include "tests/drivers/kfd/wave.h"

static uint32_t word(const struct wave *wave, const struct operand *operand, unsigned index,
                     unsigned lane)
{
    if (index >= operand->words)
        return 0;
    if (operand->kind == OPERAND_SCALAR)
        return wave->scalar[operand->first + index];
    return wave->vector[operand->first + index][lane];
}

static uint64_t field_mask(const struct operand *operand)
{
    return operand->field_bits ? low_bits(operand->field_bits) : UINT64_MAX;
}

uint64_t wave_read(const struct wave *wave, const struct operand *operand, unsigned lane)
{
    uint64_t value = operand->constant;

    if (operand->kind != OPERAND_CONSTANT)
        value = word(wave, operand, 0, lane) | (uint64_t)word(wave, operand, 1, lane) << 32;
    return (value ^ operand->flipped) >> operand->field_shift & field_mask(operand);
}

void wave_write(struct wave *wave, const struct operand *operand, unsigned lane, uint64_t value)
{
    value = (value & field_mask(operand)) << operand->field_shift;
    for (unsigned i = 0; i < operand->words; i++, value >>= 32) {
        if (operand->kind == OPERAND_SCALAR)
            wave->scalar[operand->first + i] = value;
        else if (operand->kind == OPERAND_VECTOR)
            wave->vector[operand->first + i][lane] = value;
    }
}

static struct operand mask_operand(const struct wave *wave, enum scalar_register which)
{
    return (struct operand){.kind = OPERAND_SCALAR, .first = which, .words = wave->lanes / 32};
}

uint64_t wave_mask(const struct wave *wave, enum scalar_register which)
{
    struct operand mask = mask_operand(wave, which);

    return wave_read(wave, &mask, 0);
}

void wave_set_exec(struct wave *wave, uint64_t mask)
{
    struct operand exec = mask_operand(wave, EXEC);

    wave_write(wave, &exec, 0, mask);
}
