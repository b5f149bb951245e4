#include "cc/clang/omp_strays.h"

#include "cc/clang/increments.h"

#define ENTRY_COUNTER 0
#define FIRST_STATEMENT_COUNTER 1

static bool starts_round(LLVMValueRef increment)
{
    const char *block = llvm.LLVMGetBasicBlockName(llvm.LLVMGetInstructionParent(increment));

    return span_starts_with(span_of_string(block), "omp.inner.for.body");
}

static void remove_from(LLVMValueRef function)
{
    LLVMValueRef entry = increment_on_entry(function), round = NULL;
    bool lacks_rounds;

    if (!entry)
        return;
    lacks_rounds = increment_get(entry, OPERAND_INDEX) == FIRST_STATEMENT_COUNTER &&
                   span_contains(llvm_name(function), "omp_o");
    if (lacks_rounds)
        increment_set(entry, OPERAND_INDEX, ENTRY_COUNTER);
    for (LLVMValueRef at = llvm_next_instruction(function, entry), next; at; at = next) {
        next = llvm_next_instruction(function, at);
        if (!instruction_calls(at, INCREMENT) || increment_name(at) != increment_name(entry))
            continue;
        if (increment_get(at, OPERAND_INDEX) == FIRST_STATEMENT_COUNTER)
            lacks_rounds = false;
        if (increment_get(at, OPERAND_INDEX) != ENTRY_COUNTER)
            continue;
        if (lacks_rounds && !round && starts_round(at))
            round = at;
        else
            llvm.LLVMInstructionEraseFromParent(at);
    }
    if (round && lacks_rounds)
        increment_set(round, OPERAND_INDEX, FIRST_STATEMENT_COUNTER);
    else if (round)
        llvm.LLVMInstructionEraseFromParent(round);
}

void omp_strays_remove(LLVMModuleRef module)
{
    for (LLVMValueRef function = llvm.LLVMGetFirstFunction(module); function;
         function = llvm.LLVMGetNextFunction(function))
        remove_from(function);
}
