/* Machine code to instructions, by way of the disassembler's text. */
#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/hash.h"
#include "base/loader.h"
#include "tests/drivers/kfd/wave.h"

#define LLVM_FUNCTIONS(X)                                                                          \
    X(LLVMInitializeAMDGPUTargetInfo)                                                              \
    X(LLVMInitializeAMDGPUTargetMC)                                                                \
    X(LLVMInitializeAMDGPUDisassembler)                                                            \
    X(LLVMCreateDisasmCPUFeatures)                                                                 \
    X(LLVMDisasmInstruction)

LAZY_LIBRARY(llvm, LIBLLVM, LLVM_FUNCTIONS);

struct encoding {
    uint8_t bytes[12]; /* The longest instruction. */
    uint32_t lanes;
};

struct known {
    struct encoding encoding;
    struct instruction instruction;
    struct known *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LLVMDisasmContextRef wave32, wave64;
static struct known *_Atomic buckets[4096];

void decode_start(const char *processor)
{
    const char *triple = "amdgcn-amd-amdhsa";
    struct fault fault;

    if (lazy_library_open(&llvm_library, &fault))
        die("%s", fault.text);
    llvm.LLVMInitializeAMDGPUTargetInfo();
    llvm.LLVMInitializeAMDGPUTargetMC();
    llvm.LLVMInitializeAMDGPUDisassembler();
    wave64 = llvm.LLVMCreateDisasmCPUFeatures(triple, processor, "+wavefrontsize64", NULL, 0, NULL,
                                              NULL);
    if (strlen(processor) > strlen("gfx900"))
        wave32 = llvm.LLVMCreateDisasmCPUFeatures(triple, processor, "+wavefrontsize32", NULL, 0,
                                                  NULL, NULL);
}

static bool parse_named(const char *text, struct operand *operand)
{
    static const struct {
        const char *name;
        enum operand_kind kind;
        unsigned first, words;
        uint64_t constant;
    } names[] = {
        {"off", OPERAND_CONSTANT, 0, 0, 0},
        {"null", OPERAND_CONSTANT, 0, 0, 0},
        {"src_shared_base", OPERAND_CONSTANT, 0, 0, SHARED_APERTURE},
        {"src_private_base", OPERAND_CONSTANT, 0, 0, PRIVATE_APERTURE},
        {"vcc", OPERAND_SCALAR, VCC, 2, 0},
        {"vcc_lo", OPERAND_SCALAR, VCC, 1, 0},
        {"vcc_hi", OPERAND_SCALAR, VCC + 1, 1, 0},
        {"exec", OPERAND_SCALAR, EXEC, 2, 0},
        {"exec_lo", OPERAND_SCALAR, EXEC, 1, 0},
        {"exec_hi", OPERAND_SCALAR, EXEC + 1, 1, 0},
        {"flat_scratch", OPERAND_SCALAR, FLAT_SCRATCH, 2, 0},
        {"flat_scratch_lo", OPERAND_SCALAR, FLAT_SCRATCH, 1, 0},
        {"flat_scratch_hi", OPERAND_SCALAR, FLAT_SCRATCH + 1, 1, 0},
        {"m0", OPERAND_SCALAR, M0, 1, 0},
    };

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(text, names[i].name) == 0) {
            operand->kind = names[i].kind;
            operand->first = names[i].first;
            operand->words = names[i].words;
            operand->constant = names[i].constant;
            return true;
        }
    }
    return false;
}

/* s4, -v7 or v[2:3]. */
static bool parse_register(const char *text, struct operand *operand)
{
    bool negated = text[0] == '-', range;
    char *end;

    text += negated;
    if (text[0] != 's' && text[0] != 'v')
        return false;
    range = text[1] == '[';
    operand->kind = text[0] == 's' ? OPERAND_SCALAR : OPERAND_VECTOR;
    operand->flipped = negated ? UINT32_C(1) << 31 : 0;
    operand->first = strtoul(text + 1 + range, &end, 10);
    operand->words = range ? strtoul(end + 1, &end, 10) - operand->first + 1 : 1;
    return strcmp(end, range ? "]" : "") == 0;
}

/* 7, -1, 0x10, 0.5 or lit(0x0). */
static bool parse_constant(const char *text, struct operand *operand)
{
    bool wrapped = strncmp(text, "lit(", 4) == 0;
    char *end;

    text += wrapped ? 4 : 0;
    operand->constant = strtoull(text, &end, 0);
    if (*end == '.') {
        float number = strtof(text, &end);

        operand->constant = span_uint(span_of(&number, sizeof(number)), 0, sizeof(number));
    }
    return strcmp(end, wrapped ? ")" : "") == 0;
}

/* DWORD, WORD_1 or BYTE_2. */
static bool parse_field(const char *text, struct operand *operand)
{
    if (strcmp(text, "DWORD") != 0) {
        operand->field_bits = text[0] == 'W' ? 16 : 8;
        operand->field_shift = operand->field_bits * (text[strlen("WORD_")] - '0');
    }
    return true;
}

static bool parse_setting(const char *key, const char *value, struct instruction *instruction)
{
    struct operand *last = &instruction->operands[instruction->operand_count - 1];

    if (strncmp(key, "offset", strlen("offset")) == 0) {
        instruction->offsets[strcmp(key, "offset1") == 0] = (int32_t)strtol(value, NULL, 0);
        return true;
    }
    if (strcmp(key, "dst_sel") == 0)
        return parse_field(value, &instruction->operands[0]);
    if (strcmp(key, "src0_sel") == 0)
        return parse_field(value, instruction->operand_count == 2 ? last : last - 1);
    if (strcmp(key, "src1_sel") == 0)
        return parse_field(value, last);
    return strcmp(key, "dst_unused") == 0 && strcmp(value, "UNUSED_PAD") == 0;
}

static bool parse_word(char *text, struct instruction *instruction)
{
    char *colon = strchr(text, '[') ? NULL : strchr(text, ':');
    struct operand *operand = &instruction->operands[instruction->operand_count];

    if (colon) {
        *colon = '\0';
        return instruction->operand_count && parse_setting(text, colon + 1, instruction);
    }
    if (strcmp(text, "glc") == 0) {
        instruction->returns_old = true;
        return true;
    }
    if (strcmp(text, "slc") == 0 || strcmp(text, "dlc") == 0 || strcmp(text, "offen") == 0)
        return true;
    if (instruction->operand_count++ == COUNT_OF(instruction->operands))
        return false;
    return parse_named(text, operand) || parse_register(text, operand) ||
           parse_constant(text, operand);
}

static void do_nothing(struct wave *wave, const struct instruction *instruction)
{
    (void)wave;
    (void)instruction;
}

/* These order and flush memory, or set up scratch memory, which the simulator has no need of. */
static bool has_no_effect(const struct instruction *instruction)
{
    static const char *const prefixes[] = {
        "s_waitcnt", "s_nop",    "s_clause",       "s_inst_prefetch",
        "s_dcache_", "s_setreg", "buffer_wbinvl1", "buffer_gl",
    };

    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (named(instruction, prefixes[i]))
            return true;
    return false;
}

static bool parse(struct instruction *instruction)
{
    char words[sizeof(instruction->text)], *rest;
    struct span name;

    memcpy(words, instruction->text, sizeof(words));
    name = span_of_string(strtok_r(words, " \t", &rest));
    if (span_ends_with(name, "_e32") || span_ends_with(name, "_e64"))
        name.size -= strlen("_e32");
    else if (span_ends_with(name, "_sdwa"))
        name.size -= strlen("_sdwa");
    snprintf(instruction->name, sizeof(instruction->name), "%.*s", SPAN_FORMAT(name));
    if (has_no_effect(instruction)) {
        instruction->run = do_nothing;
        return true;
    }
    for (char *word; (word = strtok_r(NULL, " ,", &rest));)
        if (!parse_word(word, instruction))
            return false;
    return compare_prepare(instruction) || access_prepare(instruction) ||
           scalar_prepare(instruction) || vector_prepare(instruction);
}

const struct instruction *decode(uint64_t pc, unsigned lanes)
{
    struct encoding encoding = {.lanes = lanes};
    struct known *_Atomic *bucket, *known;
    struct instruction *new;

    memcpy(encoding.bytes, memory_at(pc), sizeof(encoding.bytes));
    bucket = &buckets[hash_bytes(0, span_of(&encoding, sizeof(encoding))) % COUNT_OF(buckets)];
    for (known = *bucket; known; known = known->next)
        if (memcmp(&known->encoding, &encoding, sizeof(encoding)) == 0)
            return &known->instruction;

    known = calloc(1, sizeof(*known));
    if (!known)
        die("out of memory");
    known->encoding = encoding;
    new = &known->instruction;
    pthread_mutex_lock(&lock);
    new->size = llvm.LLVMDisasmInstruction(lanes == 32 ? wave32 : wave64, encoding.bytes,
                                           sizeof(encoding.bytes), 0, new->text, sizeof(new->text));
    if (!new->size || !parse(new))
        die("cannot run the instruction '%s'", new->text);
    known->next = *bucket;
    *bucket = known;
    pthread_mutex_unlock(&lock);
    return new;
}
