/* One instruction, from its text. */
#include "tests/drivers/cuda/sim/program.h"

#define AS_NAME(name) #name,
static const char *const opcode_names[] = {OPCODES(AS_NAME)};
static const char *const modifier_names[] = {MODIFIERS(AS_NAME)};

/* Hints, defaults, and orderings that an interpreter meets anyway. */
static const char *const harmless[] = {
    "acq_rel", "acquire", "aligned", "approx",   "ca",      "cg",   "clamp", "const",
    "cs",      "cta",     "cv",      "ftz",      "full",    "gl",   "gpu",   "idx",
    "lu",      "nc",      "r",       "relaxed",  "release", "rn",   "sc",    "sync",
    "sys",     "v2",      "v4",      "volatile", "wb",      "weak", "wt",    "L2::128B",
};

static struct span take_part(struct span *rest)
{
    const uint8_t *dot = memchr(rest->data, '.', rest->size);
    struct span part = span_of(rest->data, dot ? (size_t)(dot - rest->data) : rest->size);

    *rest = span_skip(*rest, part.size + 1);
    return part;
}

static void decode_name(struct span rest, struct instruction *instruction)
{
    int opcode = word_position(take_part(&rest), opcode_names, COUNT_OF(opcode_names));

    instruction->opcode = opcode < 0 ? OP_UNKNOWN : (enum opcode)opcode;
    while (rest.size) {
        struct span part = take_part(&rest);
        struct type type = type_named(part);
        int modifier = word_position(part, modifier_names, COUNT_OF(modifier_names));

        if (type.kind) {
            instruction->source = type;
            if (!instruction->type.kind)
                instruction->type = type;
        } else if (modifier >= 0) {
            instruction->modifiers |= UINT64_C(1) << modifier;
        } else if (word_position(part, harmless, COUNT_OF(harmless)) < 0) {
            instruction->opcode = OP_UNKNOWN;
        }
    }
}

static struct operand decode_operand(struct lexer *lexer, struct type type)
{
    struct operand operand = {.place = PLACE_CONSTANT};
    bool bracketed = lex_accept(lexer, "[");

    operand.negated = lex_accept(lexer, "!");
    if (lex_at_number(lexer)) {
        operand.value = lex_number(lexer, type);
    } else if (lex_accept(lexer, "_")) {
        operand.place = PLACE_NONE;
    } else {
        operand.place = PLACE_NAME;
        operand.name = lex_take(lexer);
    }
    if (lex_accept(lexer, "+") || span_is(lexer->token, "-"))
        operand.value += lex_number(lexer, (struct type){'s', 64});
    if (bracketed)
        lex_expect(lexer, "]");
    return operand;
}

void decode_operands(struct lexer *lexer, struct instruction *instruction)
{
    bool listed = false;

    while (!lexer->failed && !lex_accept(lexer, ";")) {
        if (lex_accept(lexer, "{") || lex_accept(lexer, "(")) {
            listed = true;
        } else if (lex_accept(lexer, "}") || lex_accept(lexer, ")")) {
            listed = false;
        } else if (lex_accept(lexer, "|")) {
            instruction->second = decode_operand(lexer, instruction->source);
        } else if (!lex_accept(lexer, ",")) {
            struct operand operand = decode_operand(lexer, instruction->source);

            operand.listed = listed;
            sim_must(array_push(&instruction->operands, operand));
        }
    }
}

void decode_instruction(struct lexer *lexer, struct instruction *instruction)
{
    if (lex_accept(lexer, "@"))
        instruction->guard = decode_operand(lexer, (struct type){'b', 1});
    instruction->text = lex_take(lexer);
    decode_name(instruction->text, instruction);
    instruction->text.size = strcspn((const char *)instruction->text.data, ";");
    if (instruction->opcode == OP_UNKNOWN)
        lex_skip_past(lexer, ";");
    else
        decode_operands(lexer, instruction);
}
