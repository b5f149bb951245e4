#include "cc/clang/omp_record.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/oom.h"
#include "cc/clang/increments.h"
#include "covmap/holes.h"

#define BITMAP_SIZE_CALL "llvm.instrprof.mcdc.parameters"
#define BITMAP_UPDATE_CALL "llvm.instrprof.mcdc.tvbitmap.update"

static LLVMValueRef build_call(LLVMBuilderRef builder, LLVMValueRef model, LLVMValueRef condition)
{
    LLVMModuleRef module = llvm.LLVMGetGlobalParent(increment_name(model));
    const char *name = condition ? INCREMENT ".step" : INCREMENT;
    LLVMValueRef operands[OPERAND_INDEX + 2], callee = llvm.LLVMGetNamedFunction(module, name);
    LLVMTypeRef types[COUNT_OF(operands)], type;
    unsigned count = 0;

    for (; count <= OPERAND_INDEX; count++)
        operands[count] = llvm.LLVMGetOperand(model, count);
    if (condition)
        operands[count++] =
            llvm.LLVMBuildZExt(builder, condition, llvm.LLVMTypeOf(operands[OPERAND_HASH]), "");
    for (unsigned i = 0; i < count; i++)
        types[i] = llvm.LLVMTypeOf(operands[i]);
    type = llvm.LLVMFunctionType(llvm.LLVMTypeOf(model), types, count, false);
    return llvm.LLVMBuildCall2(builder, type,
                               callee ? callee : llvm.LLVMAddFunction(module, name, type), operands,
                               count, "");
}

term_t omp_record_count(struct omp_record *record, LLVMValueRef model, LLVMValueRef instruction,
                        LLVMValueRef condition)
{
    LLVMBuilderRef builder =
        llvm.LLVMCreateBuilderInContext(llvm.LLVMGetTypeContext(llvm.LLVMTypeOf(model)));
    LLVMValueRef call;

    llvm.LLVMPositionBuilderBefore(builder, instruction);
    llvm.LLVMSetCurrentDebugLocation2(builder, llvm.LLVMInstructionGetDebugLoc(instruction));
    call = build_call(builder, model, condition);
    llvm.LLVMDisposeBuilder(builder);
    increment_set(call, OPERAND_INDEX, record->counters);
    oom_unless(array_push(&record->calls, call));
    return TERM_OF_COUNTER(record->counters++);
}

term_t omp_record_combine(struct omp_record *record, enum term_tag operation, term_t a, term_t b)
{
    if (b == TERM_ZERO)
        return a;
    if (a == TERM_ZERO && operation == TERM_SUM)
        return b;
    oom_unless(array_push(&record->map.expressions, (struct expression){{a, b}}));
    return (record->map.expressions.count - 1) << 2 | operation;
}

static void append(struct omp_record *record, struct region region, uint32_t ordinal)
{
    oom_unless(table_insert(&record->by_start, hash_mix(0, region.start), record->ordinals.count) &&
               array_push(&record->map.regions, region) && array_push(&record->ordinals, ordinal));
}

void omp_record_add(struct omp_record *record, struct region region, uint32_t ordinal)
{
    struct table_search search = table_search(&record->by_start, hash_mix(0, region.start));
    uint32_t position;

    while (table_next(&search, &position)) {
        struct region *known = &record->map.regions.items[position];

        if (known->kind == region.kind && known->start == region.start &&
            known->end == region.end && record->ordinals.items[position] == ordinal) {
            for (size_t i = 0; i < COUNT_OF(region.terms); i++)
                known->terms[i] =
                    omp_record_combine(record, TERM_SUM, known->terms[i], region.terms[i]);
            return;
        }
    }
    append(record, region, ordinal);
}

static bool lies_in(const struct region *inner, const struct region *outer)
{
    return inner->file == outer->file && inner->start >= outer->start && inner->start < outer->end;
}

/* NULL unless there is just one. */
static struct region *branch_of(struct omp_record *record, const struct region *condition)
{
    struct region *found = NULL;

    for (size_t i = 0; i < record->map.regions.count; i++) {
        struct region *region = &record->map.regions.items[i];

        if (region->kind == REGION_BRANCH && lies_in(region, condition)) {
            if (found)
                return NULL;
            found = region;
        }
    }
    return found;
}

static bool is_condition_of(const struct region *region, const struct region *decision)
{
    return region->kind == REGION_CONDITION && lies_in(region, decision);
}

/* Clang's own counts of the conditions rest on those of the statements around them. */
static void adopt_decision(struct omp_record *record, const struct region_map *clangs,
                           struct region decision)
{
    const struct region *regions = clangs->regions.items;
    uint32_t found = 0;

    for (size_t i = 0; i < clangs->regions.count; i++)
        found += is_condition_of(&regions[i], &decision) && branch_of(record, &regions[i]);
    if (found != decision.details[1])
        return;
    for (size_t i = 0; i < clangs->regions.count; i++) {
        struct region condition = regions[i], *branch;

        if (is_condition_of(&condition, &decision) && (branch = branch_of(record, &condition))) {
            memcpy(condition.terms, branch->terms, sizeof(condition.terms));
            *branch = condition;
        }
    }
    decision.details[0] += record->bitmap_bits;
    append(record, decision, 0);
}

void omp_record_adopt_decisions(struct omp_record *record, LLVMValueRef function,
                                const struct region_map *clangs)
{
    uint32_t bits = 0;

    for (LLVMValueRef at = llvm_next_instruction(function, NULL); at;
         at = llvm_next_instruction(function, at)) {
        if (instruction_calls(at, BITMAP_SIZE_CALL))
            bits = increment_get(at, OPERAND_COUNTERS);
        else if (instruction_calls(at, BITMAP_UPDATE_CALL))
            increment_set(at, OPERAND_COUNTERS,
                          increment_get(at, OPERAND_COUNTERS) + record->bitmap_bits);
        else
            continue;
        oom_unless(array_push(&record->calls, at));
    }
    for (size_t i = 0; bits && i < clangs->regions.count; i++)
        if (clangs->regions.items[i].kind == REGION_DECISION && !clangs->regions.items[i].file)
            adopt_decision(record, clangs, clangs->regions.items[i]);
    record->bitmap_bits += bits;
}

/* LLVM names the counters after this variable, and may merge those that have one name. */
static LLVMValueRef define_name(LLVMValueRef model, const char *name, uint64_t unit)
{
    LLVMValueRef other = increment_name(model), global;
    LLVMModuleRef module = llvm.LLVMGetGlobalParent(other);
    LLVMValueRef text =
        llvm.LLVMConstStringInContext2(llvm.LLVMGetModuleContext(module), name, strlen(name), true);
    char symbol[64];

    snprintf(symbol, sizeof(symbol), "__profn_omp_%016" PRIx64,
             hash_bytes(unit, span_of_string(name)));
    global =
        llvm.LLVMAddGlobalInAddressSpace(module, llvm.LLVMTypeOf(text), symbol,
                                         llvm.LLVMGetPointerAddressSpace(llvm.LLVMTypeOf(other)));
    llvm.LLVMSetInitializer(global, text);
    llvm.LLVMSetGlobalConstant(global, true);
    llvm.LLVMSetLinkage(global, LLVMPrivateLinkage);
    return llvm.LLVMConstPointerCast(global,
                                     llvm.LLVMTypeOf(llvm.LLVMGetOperand(model, OPERAND_NAME)));
}

/* Records with one name and hash are added up, so it covers what each counter means. */
static uint64_t hash_of(const struct omp_record *record)
{
    struct region_map map = record->map;
    struct buffer bytes = {0};
    uint64_t hash;

    map.files.items = &(uint32_t){0};
    region_map_encode(&map, 0, &bytes);
    oom_unless(!bytes.failed);
    hash = hash_bytes(hash_mix(record->counters, record->bitmap_bits), buffer_span(&bytes));
    buffer_free(&bytes);
    return hash >> 4; /* LLVM keeps flags in the top bits. */
}

static void emit(struct omp_record *record, struct mappings *mappings, const char *name,
                 uint64_t unit)
{
    LLVMValueRef variable = define_name(record->calls.items[0], name, unit);
    uint64_t hash = hash_of(record);

    for (size_t i = 0; i < record->calls.count; i++) {
        LLVMValueRef call = record->calls.items[i];

        llvm.LLVMSetOperand(call, OPERAND_NAME, variable);
        increment_set(call, OPERAND_HASH, hash);
        if (instruction_calls(call, INCREMENT))
            increment_set(call, OPERAND_COUNTERS, record->counters);
        else if (instruction_calls(call, BITMAP_SIZE_CALL))
            increment_set(call, OPERAND_COUNTERS, record->bitmap_bits);
    }
    mappings_add(mappings, hash_md5(span_of_string(name)), hash, &record->map);
}

void omp_record_finish(struct omp_record *record, struct mappings *mappings, const char *name,
                       uint32_t file, uint64_t unit)
{
    oom_unless(array_push(&record->map.files, file));
    region_map_sort(&record->map);
    if (record->counters)
        emit(record, mappings, name, unit);
    region_map_free(&record->map);
    table_free(&record->by_start);
    free(record->ordinals.items);
    free(record->calls.items);
}
