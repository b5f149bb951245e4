#include "image/debug_frame.h"

#include "base/array.h"

/* A description is 0xffffffff, its length, its CIE, its start address, its size, and instructions.
 */
#define LENGTH_AT 4
#define CIE_AT 12
#define ADDRESS_AT 20
#define INSTRUCTIONS_AT 36

/*
 * The operands of each instruction: a digit for a number of so many bytes, 'n' for a LEB128 number,
 * 'f' for one that is the frame's size, and 'b' for a block with its length before it.
 */
static const char *const operands[] = {
    "",   "8", "1", "2", "4",  "nn", "n",  "n", "n",  "nn", "",   "",
    "nf", "n", "f", "b", "nb", "nn", "nn", "n", "nn", "nn", "nb",
};

/* The opcodes above these have one operand in their low bits. Only DW_CFA_offset has another. */
#define FIRST_PACKED_OPCODE 0x40
#define OPCODE_OFFSET 2

static bool take_instruction(struct span *rest, unsigned *frame)
{
    uint8_t opcode = rest->data[0];
    const char *operand = opcode >> 6 == OPCODE_OFFSET    ? "n"
                          : opcode >= FIRST_PACKED_OPCODE ? ""
                          : opcode < COUNT_OF(operands)   ? operands[opcode]
                                                          : NULL;

    *rest = span_skip(*rest, 1);
    for (; operand && *operand; operand++) {
        uint64_t value = *operand - '0';

        if (*operand > '9' && !span_take_uleb(rest, &value))
            return false;
        if (*operand == 'f' && value > *frame && value <= INT32_MAX)
            *frame = value;
        if ((*operand <= '9' || *operand == 'b') && !span_take(rest, value, &(struct span){0}))
            return false;
    }
    return operand;
}

unsigned debug_frame_size(struct span section, uint64_t offset)
{
    struct span entry = span_skip(section, offset - ADDRESS_AT), rest;
    unsigned frame = 0;

    if (span_uint(entry, 0, 4) != UINT32_MAX || span_uint(entry, CIE_AT, 8) == UINT64_MAX ||
        !span_slice(entry, INSTRUCTIONS_AT,
                    span_uint(entry, LENGTH_AT, 8) - (INSTRUCTIONS_AT - CIE_AT), &rest))
        return 0;
    while (rest.size && take_instruction(&rest, &frame))
        continue;
    return frame;
}
