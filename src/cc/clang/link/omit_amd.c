#include "cc/clang/link/omit_amd.h"

#include <errno.h>

#include "cc/clang/amd_symbols.h"
#include "image/survey.h"
#include "profile/mapping.h"

static bool is_in_section(LLVMValueRef global, const char *name)
{
    const char *section = llvm.LLVMGetSection(global);

    return section && !strcmp(section, name) && llvm.LLVMGetInitializer(global);
}

/* Of a record or a mapping. */
static uint64_t name_ref_of(LLVMValueRef global)
{
    return llvm.LLVMConstIntGetZExtValue(
        llvm.LLVMGetAggregateElement(llvm.LLVMGetInitializer(global), 0));
}

/* The record of the counters that the instruction increments, or NULL. */
static LLVMValueRef record_of(LLVMModuleRef module, LLVMValueRef instruction)
{
    LLVMValueRef pointer, record = NULL;
    struct buffer name = {0};

    if ((!llvm.LLVMIsAAtomicRMWInst(instruction) && !llvm.LLVMIsACallInst(instruction)) ||
        llvm.LLVMGetFirstUse(instruction))
        return NULL;
    pointer = llvm.LLVMGetOperand(instruction, 0);
    while (llvm.LLVMIsAConstantExpr(pointer))
        pointer = llvm.LLVMGetOperand(pointer, 0);
    if (llvm.LLVMIsAGlobalVariable(pointer) &&
        (span_starts_with(llvm_name(pointer), AMD_COUNTERS_PREFIX) ||
         span_starts_with(llvm_name(pointer), AMD_UNIFORM_PREFIX))) {
        buffer_printf(&name, AMD_RECORD_PREFIX "%.*s",
                      SPAN_FORMAT(span_skip(llvm_name(pointer), strlen(AMD_COUNTERS_PREFIX))));
        record = llvm.LLVMGetNamedGlobal(module, buffer_string(&name));
    }
    buffer_free(&name);
    return record;
}

static int find_owners(LLVMModuleRef module, LLVMValueRef function, struct set *owners,
                       struct fault *fault)
{
    LLVMValueRef record;
    int error = 0;

    (void)fault;
    for (LLVMValueRef at = NULL; !error && (at = llvm_next_instruction(function, at));)
        if ((record = record_of(module, at)))
            error = owners_add(owners, name_ref_of(record));
    return error;
}

static void erase_increments(LLVMModuleRef module, LLVMValueRef function, const struct set *owners)
{
    for (LLVMValueRef at = llvm_next_instruction(function, NULL), next, record; at; at = next) {
        next = llvm_next_instruction(function, at);
        if ((record = record_of(module, at)) && owners_have(owners, name_ref_of(record)))
            llvm.LLVMInstructionEraseFromParent(at);
    }
}

/* A record or a mapping that lies outside its section is never read. */
static int remove_counters(LLVMModuleRef module, const struct set *owners, struct fault *fault)
{
    bool removed = false, left = false;
    int error;

    for (LLVMValueRef global = llvm.LLVMGetFirstGlobal(module); global;
         global = llvm.LLVMGetNextGlobal(global)) {
        bool is_record = is_in_section(global, LLVM_RECORDS_SECTION);

        if (!is_record && !is_in_section(global, MAPPING_COVFUN_SECTION))
            continue;
        if (owners_have(owners, name_ref_of(global))) {
            llvm.LLVMSetSection(global, "");
            removed = true;
        } else {
            left |= is_record;
        }
    }
    if (!removed)
        return 0;
    if (!left) /* The table of sections would name one that does not exist. */
        return -ENOTSUP;
    for (LLVMValueRef function = llvm.LLVMGetFirstFunction(module); function;
         function = llvm.LLVMGetNextFunction(function))
        erase_increments(module, function, owners);
    error = llvm_run_passes(module, "function(adce)", fault);
    return error ? error : 1;
}

const struct counter_layout omit_amd_layout = {find_owners, remove_counters};
