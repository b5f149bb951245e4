/*
 * An interpreter for the instructions of gfx9 and gfx10 that the tests' kernels and ROCr's own copy
 * kernels use. LLVM's disassembler decodes them; an unknown one ends the process by name.
 */
#pragma once

#include "base/span.h"
#include "tests/drivers/kfd/kfd.h"

#define MAX_LANES 64
#define SHARED_SIZE 0x10000
#define PRIVATE_SIZE 0x4000 /* For each lane. */

enum scalar_register {
    FLAT_SCRATCH = 108,
    VCC = 106,
    M0 = 124,
    EXEC = 126,
    SCALAR_COUNT = 128,
};

enum wave_state {
    WAVE_RUNNING,
    WAVE_AT_BARRIER,
    WAVE_ENDED,
};

struct wave {
    enum wave_state state;
    unsigned lanes;
    uint64_t pc;
    bool scc;
    uint32_t scalar[SCALAR_COUNT];
    uint32_t vector[256][MAX_LANES];
    uint8_t *shared;
    uint8_t private[MAX_LANES][PRIVATE_SIZE];
};

enum operand_kind {
    OPERAND_CONSTANT, /* Also what is absent, "off" or "null": zero, and writing does nothing. */
    OPERAND_SCALAR,
    OPERAND_VECTOR,
};

struct operand {
    enum operand_kind kind;
    unsigned first, words;
    uint64_t constant;
    uint32_t flipped;                 /* The sign bit, for a negated float. */
    unsigned field_shift, field_bits; /* The part of the register that SDWA selects, if any. */
};

struct instruction {
    char text[160];
    char name[48]; /* Without the suffix that tells its encoding. */
    unsigned size;
    struct operand operands[6];
    unsigned operand_count;
    int32_t offsets[2];
    bool returns_old; /* glc, on an atomic. */

    void (*run)(struct wave *wave, const struct instruction *instruction);
    const void *operation; /* For `run`. */
};

/* What a table of operations computes from. */
struct inputs {
    uint64_t a, b, c;
    unsigned lane;
};

#define U32(input) ((uint64_t)(uint32_t)in.input)
#define I32(input) ((int64_t)(int32_t)in.input)

/* `count` is less than 64. */
static inline uint64_t low_bits(unsigned count)
{
    return (UINT64_C(1) << count) - 1;
}

static inline uint32_t reverse_bits(uint32_t value)
{
    uint32_t reversed = 0;

    for (unsigned i = 0; i < 32; i++)
        reversed |= (value >> i & 1) << (31 - i);
    return reversed;
}

/* Never NULL. The result is kept for good. */
const struct instruction *decode(uint64_t pc, unsigned lanes);

/* Each sets `run` and `operation`, or is false if the instruction is not one that it knows. */
bool scalar_prepare(struct instruction *instruction);
bool vector_prepare(struct instruction *instruction);
bool compare_prepare(struct instruction *instruction);
bool access_prepare(struct instruction *instruction);

uint64_t wave_read(const struct wave *wave, const struct operand *operand, unsigned lane);
void wave_write(struct wave *wave, const struct operand *operand, unsigned lane, uint64_t value);

/* EXEC and VCC have a bit for each lane. */
uint64_t wave_mask(const struct wave *wave, enum scalar_register which);
void wave_set_exec(struct wave *wave, uint64_t mask);

#define FOR_ACTIVE_LANES(lane, wave)                                                               \
    for (unsigned lane = 0; lane < (wave)->lanes; lane++)                                          \
        if ((wave)->scalar[EXEC + lane / 32] >> lane % 32 & 1)

static inline bool named(const struct instruction *instruction, const char *prefix)
{
    return span_starts_with(span_of_string(instruction->name), prefix);
}
