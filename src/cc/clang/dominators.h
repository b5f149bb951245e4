/* Which of an IR function's blocks can only be reached through which. */
#pragma once

#include "base/table.h"
#include "cc/clang/llvm.h"

#define UNREACHED UINT32_MAX

struct dominators {
    ARRAY(struct block {
        LLVMBasicBlockRef block;
        uint32_t entries;   /* How many edges lead here. */
        uint32_t dominator; /* The nearest one, or UNREACHED. The first block is its own. */
        uint32_t rank;      /* In postorder. */
    })
    blocks; /* In the function's order. */
    struct table by_address;
};

/* Fills in a zeroed one. */
void dominators_find(struct dominators *graph, LLVMValueRef function);
void dominators_free(struct dominators *graph);

uint32_t dominators_position(const struct dominators *graph, LLVMBasicBlockRef block);

/* True if every path to `block` goes through `gate`, as it does if they are the same. */
bool dominators_guard(const struct dominators *graph, uint32_t gate, uint32_t block);
