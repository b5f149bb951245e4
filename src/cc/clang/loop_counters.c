#include "cc/clang/loop_counters.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "covmap/regions.h"

/* The operands of llvm.instrprof.increment. */
enum {
    NAME_OPERAND = 0,
    COUNT_OPERAND = 2,
    INDEX_OPERAND = 3,
};

/* Of the structure that clang makes for an entry of __llvm_covfun. */
#define MAPPING_FIELD 4

struct counter {
    bool incremented;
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
        function->counters.items[index].incremented = true;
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

/* Where both terms are counter 1, the second stands for the entry: a loop's start or its exit. */
static void fix_pair(uint32_t terms[2])
{
    if (terms[0] == TERM_OF_COUNTER(1) && terms[1] == TERM_OF_COUNTER(1))
        terms[1] = TERM_OF_COUNTER(0);
}

static void fix_regions(struct function *function, struct region_map *map)
{
    if (map->regions.items[0].terms[0] == TERM_OF_COUNTER(1))
        map->regions.items[0].terms[0] = TERM_OF_COUNTER(0);
    for (size_t i = 0; i < map->expressions.count; i++)
        fix_pair(map->expressions.items[i].terms);
    for (size_t i = 0; i < map->regions.count; i++) {
        struct region *region = &map->regions.items[i];
        uint32_t taken = region->terms[0];

        if (region->kind != REGION_BRANCH && region->kind != REGION_CONDITION)
            continue;
        fix_pair(region->terms);
        if (TERM_TAG(taken) == TERM_COUNTER && TERM_INDEX(taken) < function->counters.count)
            function->counters.items[TERM_INDEX(taken)].branched_on = true;
    }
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

static int fix_mapping(struct function *function)
{
    LLVMValueRef record = find_record(function), fields[MAPPING_FIELD + 1];
    struct region_map map = {0};
    struct buffer mapping = {0};
    const char *bytes;
    size_t size;
    int error;

    if (!record)
        return 0;
    for (unsigned i = 0; i < COUNT_OF(fields); i++)
        fields[i] = llvm.LLVMGetAggregateElement(llvm.LLVMGetInitializer(record), i);
    bytes = llvm.LLVMGetAsString(fields[MAPPING_FIELD], &size);
    error = region_map_decode(span_of(bytes, size), &map, &(struct fault){0});
    if (!error) {
        fix_regions(function, &map);
        region_map_encode(&map, 0, &mapping);
        /* The record's type holds the size, and counters 0 and 1 both take one byte. */
        error = mapping.size == size ? 0 : mapping.failed ? -ENOMEM : -EINVAL;
    }
    if (!error) {
        fields[MAPPING_FIELD] = llvm.LLVMConstStringInContext2(
            llvm.LLVMGetModuleContext(function->module), buffer_string(&mapping), size, true);
        llvm.LLVMSetInitializer(record,
                                llvm.LLVMConstNamedStruct(llvm.LLVMGlobalGetValueType(record),
                                                          fields, COUNT_OF(fields)));
    }
    region_map_free(&map);
    buffer_free(&mapping);
    return error;
}

static void increment_before(LLVMValueRef stray, size_t index)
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

        if (counter.incremented || (index > 1 && !counter.branched_on))
            break;
        increment_before(function->body, index);
    }
}

static int fix_function(LLVMModuleRef module, LLVMValueRef value)
{
    struct function function = {.module = module};
    int error = 0;

    for (LLVMBasicBlockRef block = llvm.LLVMGetFirstBasicBlock(value); block && !error;
         block = llvm.LLVMGetNextBasicBlock(block))
        error = scan_block(&function, block) ? 0 : -ENOMEM;
    function.is_one_statement &= span_contains(llvm_name(value), "omp_o");
    if (!error && function.is_one_statement) {
        set_index(function.entry, 0);
        error = fix_mapping(&function);
        if (function.body)
            count_body(&function);
    }
    if (function.body)
        llvm.LLVMInstructionEraseFromParent(function.body);
    free(function.counters.items);
    return error;
}

int loop_counters_fix(LLVMModuleRef module)
{
    int error = 0;

    for (LLVMValueRef function = llvm.LLVMGetFirstFunction(module); function && !error;
         function = llvm.LLVMGetNextFunction(function))
        error = fix_function(module, function);
    return error;
}
