#include "cc/loop_counters.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"

/* The operands of llvm.instrprof.increment. */
enum {
    NAME_OPERAND = 0,
    COUNT_OPERAND = 2,
    INDEX_OPERAND = 3,
};

/* In a mapping, a value's low two bits tell a counter from zero and from an expression. */
#define ENCODED(counter) ((uint64_t)(counter) << 2 | 1)
#define IS_COUNTER(encoded) (((encoded) & 3) == 1)
#define MAPPING_FIELD 4
#define BRANCH_REGION (4 << 3)
#define DECISION_REGION (5 << 3)
#define CONDITION_REGION (6 << 3)

struct counter {
    bool raised;
    bool branched_on; /* A condition that is not constant leads to it. */
};

struct function {
    LLVMModuleRef module;
    LLVMValueRef entry;
    bool is_one_statement; /* The region is not in braces, and its counter 1 is that statement's. */
    ARRAY(struct counter) counters;
    LLVMValueRef body; /* The stray increment in the first directive's loop. */
};

static uint64_t operand_of(LLVMValueRef increment, unsigned which)
{
    return llvm.LLVMConstIntGetZExtValue(llvm.LLVMGetOperand(increment, which));
}

static void set_index(LLVMValueRef increment, size_t index)
{
    LLVMTypeRef type = llvm.LLVMTypeOf(llvm.LLVMGetOperand(increment, INDEX_OPERAND));

    llvm.LLVMSetOperand(increment, INDEX_OPERAND, llvm.LLVMConstInt(type, index, false));
}

static bool note_increment(struct function *function, LLVMValueRef increment, struct span block)
{
    uint64_t index = operand_of(increment, INDEX_OPERAND);

    if (!function->entry) {
        function->entry = increment;
        function->is_one_statement = index == 1;
        return array_reset(&function->counters, operand_of(increment, COUNT_OPERAND));
    }
    if (index && index < function->counters.count)
        function->counters.items[index].raised = true;
    else if (!index && !function->body && span_starts_with(block, "omp.inner.for.body"))
        function->body = increment;
    else if (!index) /* For a statement that has no counter, such as all within `omp simd`. */
        llvm.LLVMInstructionEraseFromParent(increment);
    return true;
}

static bool scan_block(struct function *function, LLVMBasicBlockRef block)
{
    struct span name = span_of_string(llvm.LLVMGetBasicBlockName(block));

    for (LLVMValueRef at = llvm.LLVMGetFirstInstruction(block), next; at; at = next) {
        next = llvm.LLVMGetNextInstruction(at);
        if (llvm.LLVMIsACallInst(at) &&
            span_starts_with(llvm_name(llvm.LLVMGetCalledValue(at)), "llvm.instrprof.increment") &&
            !note_increment(function, at, name))
            return false;
    }
    return true;
}

struct reader {
    struct span rest;
    struct buffer *mapping;
};

static uint64_t take(struct reader *reader)
{
    uint64_t value = 0;

    if (!span_take_uleb(&reader->rest, &value))
        reader->rest.size = 0;
    return value;
}

/* Changes the value that was read last. Counters 0 and 1 both take one byte. */
static void change_to_entry(const struct reader *reader)
{
    reader->mapping->data[reader->mapping->size - reader->rest.size - 1] = ENCODED(0);
}

/* Takes two values. Where both are counter 1, one stands for the entry: a loop's start or exit. */
static uint64_t take_pair(struct reader *reader)
{
    uint64_t first = take(reader), second = take(reader);

    if (first == ENCODED(1) && second == ENCODED(1))
        change_to_entry(reader);
    return first;
}

static void read_region(struct function *function, struct reader *reader, bool is_first)
{
    uint64_t header = take(reader);
    unsigned others = 4; /* Where it starts and ends. */

    if (is_first && header == ENCODED(1))
        change_to_entry(reader);
    if (header == BRANCH_REGION || header == CONDITION_REGION) {
        uint64_t taken = take_pair(reader);

        if (IS_COUNTER(taken) && taken >> 2 < function->counters.count)
            function->counters.items[taken >> 2].branched_on = true;
    }
    others += header == DECISION_REGION ? 2 : header == CONDITION_REGION ? 3 : 0;
    while (others--)
        take(reader);
}

/* A mapping lists its files, its expressions, and each file's regions. */
static void read_mapping(struct function *function, struct buffer *mapping)
{
    struct reader reader = {buffer_span(mapping), mapping};
    uint64_t files = take(&reader);

    for (uint64_t i = 0; i < files && reader.rest.size; i++)
        take(&reader);
    for (uint64_t left = take(&reader); left && reader.rest.size; left--)
        take_pair(&reader);
    for (uint64_t file = 0; file < files && reader.rest.size; file++)
        for (uint64_t count = take(&reader), i = 0; i < count && reader.rest.size; i++)
            read_region(function, &reader, file == 0 && i == 0);
}

static LLVMValueRef find_record(const struct function *function)
{
    LLVMValueRef name = llvm.LLVMGetOperand(function->entry, NAME_OPERAND);
    char symbol[40];
    const char *text;
    size_t size;

    while (llvm.LLVMIsAConstantExpr(name)) /* A cast between address spaces. */
        name = llvm.LLVMGetOperand(name, 0);
    text = llvm.LLVMGetAsString(llvm.LLVMGetInitializer(name), &size);
    snprintf(symbol, sizeof(symbol), "__covrec_%" PRIX64 "u", hash_md5(span_of(text, size)));
    return llvm.LLVMGetNamedGlobal(function->module, symbol);
}

static int mend_mapping(struct function *function)
{
    LLVMValueRef record = find_record(function), fields[MAPPING_FIELD + 1];
    struct buffer mapping = {0};
    const char *bytes;
    size_t size;

    if (!record)
        return 0;
    for (unsigned i = 0; i < COUNT_OF(fields); i++)
        fields[i] = llvm.LLVMGetAggregateElement(llvm.LLVMGetInitializer(record), i);
    bytes = llvm.LLVMGetAsString(fields[MAPPING_FIELD], &size);
    buffer_append(&mapping, bytes, size);
    if (mapping.failed)
        return -ENOMEM;
    read_mapping(function, &mapping);
    fields[MAPPING_FIELD] = llvm.LLVMConstStringInContext2(
        llvm.LLVMGetModuleContext(function->module), buffer_string(&mapping), size, true);
    llvm.LLVMSetInitializer(record, llvm.LLVMConstNamedStruct(llvm.LLVMGlobalGetValueType(record),
                                                              fields, COUNT_OF(fields)));
    buffer_free(&mapping);
    return 0;
}

static void raise_before(LLVMValueRef stray, size_t index)
{
    LLVMBuilderRef builder =
        llvm.LLVMCreateBuilderInContext(llvm.LLVMGetTypeContext(llvm.LLVMTypeOf(stray)));
    LLVMValueRef increment = llvm.LLVMInstructionClone(stray);

    set_index(increment, index);
    llvm.LLVMPositionBuilderBefore(builder, stray);
    llvm.LLVMInsertIntoBuilder(builder, increment);
    llvm.LLVMDisposeBuilder(builder);
}

/* Collapsed loops have one body, and counters that follow one another. */
static void count_body(const struct function *function)
{
    for (size_t index = 1; index < function->counters.count; index++) {
        struct counter counter = function->counters.items[index];

        if (counter.raised || (index > 1 && !counter.branched_on))
            break;
        raise_before(function->body, index);
    }
}

static int mend_function(LLVMModuleRef module, LLVMValueRef value)
{
    struct function function = {.module = module};
    int error = 0;

    for (LLVMBasicBlockRef block = llvm.LLVMGetFirstBasicBlock(value); block && !error;
         block = llvm.LLVMGetNextBasicBlock(block))
        error = scan_block(&function, block) ? 0 : -ENOMEM;
    function.is_one_statement &= span_contains(llvm_name(value), "omp_o");
    if (!error && function.is_one_statement) {
        set_index(function.entry, 0);
        error = mend_mapping(&function);
        if (function.body)
            count_body(&function);
    }
    if (function.body)
        llvm.LLVMInstructionEraseFromParent(function.body);
    free(function.counters.items);
    return error;
}

int loop_counters_mend(LLVMModuleRef module)
{
    int error = 0;

    for (LLVMValueRef function = llvm.LLVMGetFirstFunction(module); function && !error;
         function = llvm.LLVMGetNextFunction(function))
        error = mend_function(module, function);
    return error;
}
