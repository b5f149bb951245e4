/* What link/omit.h needs to know of the way that a target keeps its counters in IR. */
#pragma once

#include "base/set.h"
#include "cc/clang/llvm.h"

/* An owner is the source function that a counter belongs to, as its 64-bit name reference. */
struct counter_layout {
    /* Adds the owners of the counters that `function` increments. */
    int (*find_owners)(LLVMModuleRef module, LLVMValueRef function, struct set *owners,
                       struct fault *fault);
    /* 1 if the module had any of their counters, 0 if not. -ENOTSUP if it cannot do without. */
    int (*remove)(LLVMModuleRef module, const struct set *owners, struct fault *fault);
};

static inline int owners_add(struct set *owners, uint64_t name_ref)
{
    long position = set_add(owners, span_of(&name_ref, sizeof(name_ref)));

    return position < 0 ? (int)position : 0;
}

static inline bool owners_have(const struct set *owners, uint64_t name_ref)
{
    return set_find(owners, span_of(&name_ref, sizeof(name_ref))) >= 0;
}
