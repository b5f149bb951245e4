/* The interpreter's form of a PTX module. */
#pragma once

#include "base/set.h"
#include "tests/drivers/cuda/sim/sim.h"

/* clang-format off */
#define OPCODES(X)                                                                                 \
    X(abs) X(activemask) X(add) X(addc) X(and) X(atom) X(bar) X(barrier) X(bfe) X(bfi) X(bfind)    \
    X(bra) X(brev) X(brx) X(call) X(clz) X(cnot) X(copysign) X(cos) X(cvt) X(cvta) X(div) X(ex2)   \
    X(exit) X(fence) X(fma) X(isspacep) X(ld) X(ldu) X(lg2) X(lop3) X(mad) X(match) X(max)         \
    X(membar) X(min) X(mov) X(mul) X(nanosleep) X(neg) X(not) X(or) X(popc) X(prmt) X(rcp) X(red)  \
    X(redux) X(rem) X(ret) X(rsqrt) X(selp) X(set) X(setp) X(shf) X(shfl) X(shl) X(shr) X(sin)     \
    X(sqrt) X(st) X(sub) X(subc) X(trap) X(vote) X(xor)
#define MODIFIERS(X)                                                                               \
    X(lo) X(hi) X(wide) X(cc) X(sat) X(rni) X(rzi) X(rmi) X(rpi) X(to) X(local) X(shared) X(param) \
    X(global) X(wrap) X(shiftamt) X(l) X(eq) X(ne) X(lt) X(le) X(gt) X(ge) X(ls) X(hs) X(equ)      \
    X(neu) X(ltu) X(leu) X(gtu) X(geu) X(num) X(nan) X(and) X(or) X(xor) X(add) X(min) X(max)      \
    X(inc) X(dec) X(exch) X(cas) X(popc) X(up) X(down) X(bfly) X(all) X(any) X(uni) X(ballot)      \
    X(warp) X(red)
#define SPECIALS(X)                                                                                \
    X(tid) X(ntid) X(ctaid) X(nctaid) X(laneid) X(warpid) X(nwarpid) X(smid) X(nsmid)              \
    X(lanemask_eq) X(lanemask_lt) X(lanemask_le) X(lanemask_gt) X(lanemask_ge) X(clock)            \
    X(clock64) X(globaltimer)
/* clang-format on */

#define AS_OPCODE(name) OP_##name,
#define AS_MODIFIER(name) MOD_##name,
#define AS_SPECIAL(name) SPECIAL_##name,
enum opcode {
    OPCODES(AS_OPCODE) OP_TARGETS,
    OP_UNKNOWN
};
enum modifier {
    MODIFIERS(AS_MODIFIER)
};
enum special {
    SPECIALS(AS_SPECIAL)
};

#define HAS(instruction, modifier) (((instruction)->modifiers >> MOD_##modifier) & 1)

struct type {
    char kind; /* 'b', 'u', 's', 'f', or 0 for none. A predicate is one bit. */
    uint8_t bits;
};

enum place {
    PLACE_NONE,
    PLACE_NAME, /* Not yet resolved. */
    PLACE_CONSTANT,
    PLACE_REGISTER,
    PLACE_FRAME, /* The address of a local variable or parameter. */
    PLACE_SPECIAL,
};

/* Its value is that of the place, plus `value`. */
struct operand {
    enum place place;
    bool negated, listed; /* Listed: it stood between braces or parentheses. */
    uint32_t index, size;
    uint64_t value;
    struct span name;
};

struct instruction {
    enum opcode opcode;
    struct type type, source; /* The first and last types named. */
    uint64_t modifiers;
    struct operand guard, second; /* The second result follows a bar. */
    ARRAY(struct operand) operands;
    bool labelled;
    uint32_t scope;
    struct span text;
};

struct sim_function {
    struct sim_module *module;
    struct span name;
    bool is_kernel;
    ARRAY(struct operand) results, parameters;
    ARRAY(struct instruction) code;
    uint32_t register_count, frame_size;
};

enum symbol_kind {
    SYMBOL_OTHER,
    SYMBOL_GLOBAL,
    SYMBOL_FUNCTION,
    SYMBOL_DYNAMIC_SHARED,
};

struct symbol {
    enum symbol_kind kind;
    struct operand operand;
    bool weak;
};

struct initializer {
    uint8_t *data;
    size_t size;
    struct type type;
    uint32_t scope;
    const char *text;
};

struct sim_module {
    ARRAY(char *) texts;
    ARRAY(struct sim_function *) functions;
    ARRAY(void *) allocations;
    ARRAY(struct initializer) initializers;
    ARRAY(uint32_t) parents; /* Of each scope. Scope 0 holds what the texts share. */
    struct set keys;         /* A scope and a name for each symbol. */
    ARRAY(struct symbol) symbols;
    uint32_t shared_size;
};

/* What calls of the driver's own device functions resolve to. */
enum {
    BUILTIN_VPRINTF = 1,
    BUILTIN_ASSERTFAIL,
    BUILTIN_MALLOC,
    BUILTIN_FREE,
};

/* lex.c. The token is empty at the end of the text, or after an error. */
struct lexer {
    const char *next;
    struct span token;
    struct fault *fault;
    bool failed;
};

void lex_next(struct lexer *lexer);
struct span lex_take(struct lexer *lexer);
bool lex_accept(struct lexer *lexer, const char *token);
void lex_expect(struct lexer *lexer, const char *token);
void lex_skip_past(struct lexer *lexer, const char *token);
void lex_skip_line(struct lexer *lexer);
void lex_fail(struct lexer *lexer, const char *problem);
bool lex_at_number(const struct lexer *lexer);
/* Floating-point numbers come back as the bits of `type`. */
uint64_t lex_number(struct lexer *lexer, struct type type);
/* The position of `word` among the `count` names, or -1. */
int word_position(struct span word, const char *const *names, size_t count);
/* `word` has no dot. */
struct type type_named(struct span word);

/* decode.c */
void decode_instruction(struct lexer *lexer, struct instruction *instruction);
void decode_operands(struct lexer *lexer, struct instruction *instruction);

/* parse.c */
int parse_text(struct sim_module *module, const char *text, struct fault *fault);

/* link.c. False if the scope already has a definition that the new one cannot stand beside. */
bool symbol_define(struct sim_module *module, uint32_t scope, struct span name,
                   struct symbol symbol);

static inline uint64_t bits_of_real(double value, struct type type)
{
    union {
        float narrow;
        double wide;
        uint64_t bits;
    } cell = {.bits = 0};

    if (type.bits == 32)
        cell.narrow = (float)value;
    else
        cell.wide = value;
    return cell.bits;
}

static inline double real_of_bits(uint64_t bits, struct type type)
{
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } cell = {bits};

    return type.bits == 32 ? cell.narrow : cell.wide;
}
