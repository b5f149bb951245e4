#include "cc/clang/increments.h"

bool instruction_calls(LLVMValueRef instruction, const char *prefix)
{
    return llvm.LLVMIsACallInst(instruction) &&
           span_starts_with(llvm_name(llvm.LLVMGetCalledValue(instruction)), prefix);
}

LLVMValueRef increment_on_entry(LLVMValueRef function)
{
    LLVMValueRef at = llvm_next_instruction(function, NULL);

    while (at && !instruction_calls(at, INCREMENT))
        at = llvm_next_instruction(function, at);
    return at;
}

uint64_t increment_get(LLVMValueRef call, enum increment_operand which)
{
    return llvm.LLVMConstIntGetZExtValue(llvm.LLVMGetOperand(call, which));
}

void increment_set(LLVMValueRef call, enum increment_operand which, uint64_t value)
{
    LLVMTypeRef type = llvm.LLVMTypeOf(llvm.LLVMGetOperand(call, which));

    llvm.LLVMSetOperand(call, which, llvm.LLVMConstInt(type, value, false));
}

LLVMValueRef increment_name(LLVMValueRef call)
{
    LLVMValueRef name = llvm.LLVMGetOperand(call, OPERAND_NAME);

    while (llvm.LLVMIsAConstantExpr(name)) /* A cast between address spaces. */
        name = llvm.LLVMGetOperand(name, 0);
    return name;
}
