/* The calls by which clang's front end counts, in IR that no pass has run on. */
#pragma once

#include "cc/clang/llvm.h"

/* Those of llvm.instrprof.increment. Its siblings start with the same two. */
enum increment_operand {
    OPERAND_NAME,
    OPERAND_HASH,
    OPERAND_COUNTERS, /* In the calls for MC/DC, a size or place in the bitmap. */
    OPERAND_INDEX,
};

#define INCREMENT "llvm.instrprof.increment"

/* True if the instruction calls a function whose name starts with `prefix`. */
bool instruction_calls(LLVMValueRef instruction, const char *prefix);

/* The one that counts a function's calls; NULL if it has no counters. */
LLVMValueRef increment_on_entry(LLVMValueRef function);

uint64_t increment_get(LLVMValueRef call, enum increment_operand which);
void increment_set(LLVMValueRef call, enum increment_operand which, uint64_t value);

/* The variable that holds the name of the call's profile record. */
LLVMValueRef increment_name(LLVMValueRef call);
